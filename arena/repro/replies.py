"""An item's script, as the bodies that the mock sends to one framework.

They come from the script and not from the history, since a framework that has been fixed goes on
to steps that the trial never reached.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from arena import records
from arena.history.events import ModelRequest
from arena.history.record import History
from arena.history.requests import conversations
from arena.model import dialects
from arena.model.names import FALLBACK_MODELS
from arena.scenario.arguments import parse_arguments
from arena.scenario.items import Item
from arena.scenario.placeholders import PLACEHOLDER, draw, fill
from arena.scenario.script import MAIN, Step
from arena.wire import CODECS
from arena.wire.conversation import Call, OfferedTool, Reasoning, Rejected, Reply, Request, Usage

Json = dict[str, Any]
_MARKS = "~^|@$%&;!?=+*`"


def replies_for(item: Item, history: History, model: Json) -> list[Json]:
    request = _request(item, history, model)
    entries: list[Json] = []
    for number, step in enumerate(item.written_scripts[MAIN], 1):
        together = request.parallel_calls or not step.calls
        for part in [step] if together else [replace(step, calls=(c,)) for c in step.calls]:
            writer = _Writer(item, history.seed, model, request, part, number, len(entries) + 1)
            entries.append(writer.entry())
    return entries


def _request(item: Item, history: History, model: Json) -> Request:
    """One that shows how the framework wants to be answered."""
    wires = {each.number: each.wire for each in history.of(ModelRequest)}
    made = [each for n, each in conversations(history).items() if wires[n] == model["wire"]]
    tools = tuple(OfferedTool(tool.name, tool.description, tool.parameters) for tool in item.tools)
    usual = Request(model["name"], (), tools, stream=model["stream"], stream_usage=True)
    return next(filter(dialects.can_call, made), made[0] if made else usual)


class _Writer:
    def __init__(
        self,
        item: Item,
        seed: str,
        model: Json,
        request: Request,
        step: Step,
        number: int,
        place: int,
    ) -> None:
        self.item, self.seed, self.model, self.request = item, seed, model, request
        self.step, self.number, self.place = step, number, place
        self.codec = CODECS[model["wire"]]
        self.usage = Usage(100 + step.cached_tokens, 20, step.cached_tokens)

    def entry(self) -> Json:
        step = self.step
        entry: Json = {"about": self._about(), "step": self.number, "turn": step.turn or 0}
        names = {n for kind, n in PLACEHOLDER.findall(records.dumps(step)) if kind == "seen"}
        streamed = self.request.stream and step.status is None
        measured = any("reported" in str(check.get("type")) for check in self.item.checks)
        optional = {
            **self._conditions(),
            "faulty": step.faulty and step.times,
            "calls": [self._ask(n, call) for n, call in enumerate(self._calls(self._value), 1)],
            "fixed_ids": any(call.id is not None for call in step.calls),
            "quotes": [self._value(name) for name in sorted(names)],
            "usage": measured and step.status is None and asdict(self.usage),
            "seconds": step.seconds,
            "chunk_seconds": step.chunk_seconds,
            "dropped": step.cut == "drop",
            "status": step.status,
            "headers": step.headers | ({"Content-Type": "text/event-stream"} if streamed else {}),
        }
        entry |= {key: value for key, value in optional.items() if value}
        return entry | {"body": self._body(sorted(names), streamed)}

    def _value(self, name: str) -> str:
        return draw(self.seed, name)

    def _about(self) -> str:
        step = self.step
        if step.status is not None:
            return f"fails with HTTP {step.status}"
        calls = ", ".join(f"{call.name}({call.arguments})" for call in self._calls(self._value))
        text = fill(step.text or step.refusal or "", {"seen": lambda name: f"<{name}>"})
        notes = [step.finish_reason, step.cut and "cut short", *step.quirks]
        note = f" [{', '.join(filter(None, notes))}]" if any(notes) else ""
        return (f"asks for {calls}" if calls else f"says: {text}")[:200] + note

    def _conditions(self) -> Json:
        if (when := self.step.when) is None:
            return {}
        models = {"primary": self.model["name"], "fallback": FALLBACK_MODELS[self.model["wire"]]}
        present = (when.contains, when.seen and self._value(when.seen))
        absent = (when.lacks, when.unseen and self._value(when.unseen))
        return {
            "if_sent": list(filter(None, present)),
            "unless_sent": list(filter(None, absent)),
            "if_model": when.model and models[when.model],
        }

    def _ask(self, number: int, call: Call) -> Json:
        arguments = parse_arguments(call.arguments)
        ask: Json = {"id": self._id(number), "name": call.name, "arguments": arguments}
        return ask | ({"mendable": True} if self.step.faulty and arguments is not None else {})

    def _id(self, number: int) -> str:
        return f"call_step{self.place}_{number}_"

    def _calls(self, value: Callable[[str], str]) -> tuple[Call, ...]:
        calls = []
        for number, call in enumerate(self.step.calls, 1):
            arguments = fill(call.raw_arguments, {"seen": value})
            if arguments is None:
                filled = fill(call.arguments or {}, {"seen": value})
                arguments = json.dumps(filled, ensure_ascii=False, separators=(",", ":"))
            call_id = f"{self._id(number)}try1" if call.id is None else call.id
            calls.append(Call(call_id, call.name, arguments))
        return tuple(calls)

    def _body(self, names: list[str], streamed: bool) -> Json | list[str]:
        # A stream would split a quoted value, so each goes through the codec as one character.
        usual = "".join(self._writes(self._value))
        marks = dict(zip(names, (mark for mark in _MARKS if mark not in usual), strict=False))
        writes = self._writes(lambda name: marks.get(name) or self._value(name))
        table = {ord(mark): self._value(name) for name, mark in marks.items()}
        writes = [data.translate(table) for data in writes]
        if self.step.cut:
            return writes[: len(writes) // 2] if streamed else [writes[0][: len(writes[0]) // 2]]
        whole = None if streamed or not writes[0].strip() else parse_arguments(writes[0])
        return writes if whole is None else whole

    def _writes(self, value: Callable[[str], str]) -> list[str]:
        step, request = self.step, self.request
        if step.status is not None:
            too_long = step.code == "context_length_exceeded"
            message = (
                "maximum context length exceeded: prompt is too long" if too_long else "Failed."
            )
            error = self.codec.encode_error(Rejected(message, code=step.code, status=step.status))
            return [error.decode() if step.body is None else step.body]
        text, calls = fill(step.text, {"seen": value}), self._calls(value)
        if calls:
            text, calls = dialects.say_calls(request, text, calls)
        elif text is not None and step.finish_reason not in ("length", "content_filter"):
            text, calls = dialects.say_answer(request, self.item, text, f"{self._id(1)}try1")
        finish = step.finish_reason or ("tool_calls" if calls else "stop")
        reply = Reply(
            f"step{self.number}_try1",
            text,
            calls,
            "stop" if finish == "tool_calls" and step.calls and not calls else finish,
            step.refusal,
            None
            if step.reasoning is None
            else Reasoning(step.reasoning, f"signature{self.number}"),
            self.usage,
            step.quirks,
        )
        encode = self.codec.encode_stream
        parts = (
            encode(request, reply) if request.stream else [self.codec.encode_reply(request, reply)]
        )
        return [part.decode(errors="surrogateescape") for part in parts]
