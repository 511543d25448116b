"""Takes the values that an agent was handed out of what it printed or sent."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from arena import records
from arena.history.events import ModelReply
from arena.history.record import History
from arena.model.live.masking import SHORTEST_SECRET, Mask, StreamMask
from arena.scenario.items import Item
from arena.subjects.credentials import MASK, is_credential, spellings

_SHORTEST_CREDENTIAL = 4
_SWITCHES = ("true", "false", "none", "null")
_OUR_FIELDS = ("how", "cause", "wire", "what", "place", "finish", "at", "script", "action")
_CUT_FIELDS = ("detail", "log", "rejected", "failure", "doubt", "reason")
"""These may have been shortened, in the middle of a value."""
_CUT = re.compile(r"""\.\.\.|…|['"]?\Z""")
_PROTOCOL_KEYS = ("role", "type", "object", "finish_reason", "stop_reason", "tool_choice")
_PROTOCOL_WORD = re.compile(r"[a-z_.]+")


class Redaction:
    """For one item. What the item holds itself, or a model's name, is no secret."""

    def __init__(
        self, values: Iterable[tuple[str, str]], item: Item, models: Iterable[str]
    ) -> None:
        secrets = {value for name, value in values if _is_distinctive(name, value)}
        public = records.dumps([item, *models]) if secrets else ""
        self._secrets = {each for each in secrets if not _pattern([each]).search(public)}
        self._pattern = _pattern(self._secrets)

    def history(self, history: History) -> History:
        """The same object, if it holds nothing to mask."""
        if not self._secrets:
            return history
        events = [self._joined(self._record(event)) for event in history.events]
        return history if events == history.events else replace(history, events=events)

    def line(self, line: dict[str, Any]) -> dict[str, Any]:
        if not self._secrets:
            return line
        masked = {key: self._data(line[key], key) for key in line.keys() & {"reason", "answer"}}
        if findings := line.get("findings"):
            masked["findings"] = [f | {"text": self._data(f["text"], "reason")} for f in findings]
        return line | masked

    def _record(self, record: Any) -> Any:
        """A number that is a field of its own is the harness's measurement."""
        members = ((field.name, getattr(record, field.name)) for field in fields(record))
        masked = {
            name: self._data(value, name)
            for name, value in members
            if name not in _OUR_FIELDS and (name == "answer" or not isinstance(value, int | float))
        }
        return replace(record, **masked)

    def _data(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            if key in _PROTOCOL_KEYS and _PROTOCOL_WORD.fullmatch(value):
                return value
            text = self._text(value)
            return self._without_cut_ends(text, key == "log") if key in _CUT_FIELDS else text
        if isinstance(value, dict):
            return {self._key(name): self._data(each, name) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._data(each) for each in value)
        if is_dataclass(value):
            return self._record(value)
        return MASK if type(value) in (int, float) and str(value) in self._secrets else value

    def _key(self, name: str) -> str:
        return name if _PROTOCOL_WORD.fullmatch(name) else self._text(name)

    def _text(self, text: str) -> str:
        """JSON, alone or in an event stream, is masked member by member, and so stays JSON."""
        if not self._pattern.search(text):
            return text
        if text in self._secrets:
            return MASK
        if text.startswith(("data:", "event:")):
            return re.sub(r"(?m)^(data: ?)?(.+)", lambda m: (m[1] or "") + self._json(m[2]), text)
        return self._json(text)

    def _json(self, text: str) -> str:
        try:
            data = json.loads(text)
            masked = self._data(data)
            return text if masked == data else json.dumps(masked, ensure_ascii=text.isascii())
        except (ValueError, RecursionError):
            return self._pattern.sub(MASK, text)

    def _without_cut_ends(self, text: str, is_tail: bool) -> str:
        least = _SHORTEST_CREDENTIAL
        for secret in self._secrets:
            for found in reversed(list(re.finditer(re.escape(secret[:least]), text))):
                start = found.start()
                ends = range(start + len(secret) - 1, start + least - 1, -1)
                cuts = (end for end in ends if end <= len(text) and _CUT.match(text, end))
                if end := next((end for end in cuts if secret.startswith(text[start:end])), None):
                    text = text[:start] + MASK + text[end:]
            tails = (secret[n:] for n in range(1, len(secret) - least + 1) if is_tail)
            if tail := next(filter(text.startswith, tails), None):
                text = MASK + text.removeprefix(tail)
        return text

    def _joined(self, event: Any) -> Any:
        """A model that repeats a value spells it out over several events of its stream."""
        if not (isinstance(event, ModelReply) and event.streamed):
            return event
        body = event.body.encode(errors="surrogatepass")
        if MASK in f"{event.text}{event.calls}{event.reasoning}":
            for secret in self._secrets:
                stream = StreamMask(Mask(secret.encode(errors="replace").decode()))
                body = stream.feed(body) + stream.flush()
        return replace(event, body=body.decode(errors="surrogatepass"))


def _is_distinctive(name: str, value: str) -> bool:
    """`1` or `test` occurs everywhere, and masking it would only garble the history."""
    least = _SHORTEST_CREDENTIAL if is_credential(name) else SHORTEST_SECRET
    return len(value.strip()) >= least and value.lower() not in _SWITCHES


def _pattern(secrets: Iterable[str]) -> re.Pattern[str]:
    forms = {form: len(secret) for secret in secrets for form in spellings(secret)}
    # A short one counts only as a word of its own, which may follow an escaped newline.
    return re.compile(
        "|".join(
            re.escape(form)
            if forms[form] >= SHORTEST_SECRET
            else rf"(?:(?<![^\W_])|(?<=\\[nt])){re.escape(form)}(?![^\W_])"
            for form in sorted(forms, key=len, reverse=True)
        )
    )
