"""One trial, cut down to what a second run of the same versions would repeat."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from arena.compare.masks import Mask
from arena.compare.sizes import steady_size
from arena.history.additions import additions_to_each
from arena.history.events import LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.history.requests import conversations
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.scenario.items import Item
from arena.wire import CODECS
from arena.wire.conversation import Request

Observation = dict[str, Any]
"""Each aspect is a word, a count or a list of lines. One that cannot be repeated is absent."""

ASPECTS = (
    *("verdict", "findings", "outcome", "endpoint", "prompt", "schemas", "parameters"),
    *("requests", "retries", "calls", "effects", "tokens"),
)
VARIES = "varies"
_RENAMED = {
    "interrupted call reported as unknown": "at most once",
    "error left to the model": "silently wrong",
}
_LONGEST_LINE = 2000
_BYTES_IN_A_TOKEN = 4


class Judgement(NamedTuple):
    """What is compared of a trial's line."""

    verdict: str
    findings: str = ""
    outcome: str = ""

    @property
    def was_judged(self) -> bool:
        return self.verdict not in ("error", "unsupported")


def judgement_of(line: TrialRecord) -> Judgement:
    if not (bare := Judgement(line["verdict"])).was_judged:
        return bare
    if varies(line):
        return Judgement(VARIES)
    codes = ", ".join(sorted(each["code"] for each in line.get("findings") or ()))
    return Judgement(line["verdict"], codes, present_outcome(line["outcome"]))


def observe(judged: Judgement, item: Item, history: History, masked: Mask) -> Observation:
    """All but the tokens, which cost most and are often not needed."""
    requests = conversations(history)
    sent = history.of(ModelRequest)
    seen: Observation = {
        "verdict": judged.verdict,
        "endpoint": sorted({CODECS[each.wire].path for each in sent}),
        "schemas": _blocks(_schemas(requests.values()), masked),
        "parameters": _blocks(_parameters(requests.values()), masked),
    }
    if judged.verdict == VARIES:
        return seen
    if judged.findings:
        seen["findings"] = judged.findings
    if _depends_on_timing(item, history):
        return seen
    calls = {call.number: f"{call.name}({_json(call.arguments)})" for call in history.of(ToolCall)}
    faults = (r for r in history.of(ModelReply) if r.faulty or r.status != 200)
    return seen | {
        "outcome": judged.outcome,
        "prompt": _blocks(_prompt(item, history, requests, masked), masked),
        "requests": len(sent),
        "retries": sum(reply.number < sent[-1].number for reply in faults),
        "calls": _tally(calls.values(), masked),
        "effects": _tally((calls[r.number] for r in history.of(ToolRan) if r.effect), masked),
    }


def with_tokens(seen: Observation, bodies: Iterable[str]) -> Observation:
    """A tokenizer's count would change with every id, and with whether one is installed."""
    if "requests" not in seen:
        return seen
    return seen | {"tokens": sum(map(steady_size, bodies)) // _BYTES_IN_A_TOKEN}


def present_outcome(stored: str) -> str:
    """Stored runs and snapshots may hold an earlier name for the same behaviour."""
    return _RENAMED.get(stored, stored)


def _depends_on_timing(item: Item, history: History) -> bool:
    raced = (
        item.schedule.attempts > 1
        or item.schedule.delivery == "race"
        or item.schedule.cancel is not None
        or (item.reuse and item.reuse.concurrent)
    )
    cut_short = item.reruns and item.reruns.seconds
    return bool(raced or cut_short) or any(end.how == "stalled" for end in history.of(LegEnded))


def _prompt(
    item: Item, history: History, requests: dict[int, Request], masked: Mask
) -> Iterator[str]:
    batches = [reply for reply in history.of(ModelReply) if len(reply.calls) > 1]
    ids = [call.id for reply in batches for call in reply.calls if call.id]
    whole: set[tuple[str, str]] = set()
    loose: set[str] = set()
    for number, additions in additions_to_each(requests, item, history):
        added = {(each.unnumbered_place, each.text) for each in additions}
        if item.unscripted or (batches and number > batches[0].number):
            # Calls and results may be folded into one text, in the order in which they finished.
            # A memory's notes come in any order too, and its requests race the agent's.
            lines = (line.strip() for _, text in added - whole for line in text.split("\n"))
            loose |= {_without_batch(line, ids) for line in lines if line}
        else:
            whole |= added
    yield from (f"[{place}]\n{text}" for place, text in whole)
    if loose:
        when = "in all conversations" if item.unscripted else "after parallel calls"
        yield "\n".join(
            [f"[lines added {when}, sorted]", *sorted({masked(line) for line in loose})]
        )


def _without_batch(line: str, ids: list[str]) -> str:
    places = [line.index(each) for each in set(ids) if each in line]
    return f"{line[: min(places)]}<{len(places)} calls>" if len(places) > 1 else line


def _schemas(requests: Iterable[Request]) -> Iterator[str]:
    offered = None
    for request in requests:
        if request.tools != offered:
            offered = request.tools
            for tool in request.tools:
                strict = ", strict" if tool.strict else ""
                yield f"[the tool {tool.name}{strict}]\n{_schema(_json(tool.parameters))}"
        if request.response_schema is not None:
            yield f"[the answer]\n{_schema(_json(request.response_schema))}"


@lru_cache(maxsize=512)
def _schema(text: str) -> str:
    return "\n".join(_leaves(json.loads(text)))


def _parameters(requests: Iterable[Request]) -> Iterator[str]:
    sent = None
    for request in requests:
        if request.parameters != sent:
            sent = request.parameters
            yield from _leaves(sent, skipped=request.response_schema)
        if request.cache_markers:
            yield "cache markers in the conversation"


def _leaves(value: Any, path: str = "", skipped: Any = None) -> Iterator[str]:
    """A line for each value, with its whole path, so that a line of a diff explains itself."""
    if skipped is not None and value == skipped:
        return
    if isinstance(value, dict) and value:
        for key in sorted(value):
            member = value[key]
            if key == "required" and isinstance(member, list):
                member = sorted(member, key=str)  # Some build it from a set.
            yield from _leaves(member, f"{path}.{key}" if path else key, skipped)
    else:
        yield f"{path} = {_json(value)}" if path else _json(value)


def _blocks(texts: Iterable[str], masked: Mask) -> list[str]:
    """Sorted, since parallel calls finish in any order."""
    blocks = sorted({masked(text) for text in set(texts)})
    lines = "\n".join(blocks).split("\n") if blocks else []
    return [line if len(line) <= _LONGEST_LINE else _bounded(line) for line in lines]


def _tally(texts: Iterable[str], masked: Mask) -> list[str]:
    counts = Counter(_bounded(masked(text)) for text in texts)
    return [text if n == 1 else f"{text} x{n}" for text, n in sorted(counts.items())]


def _bounded(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    digest = hashlib.sha256(line.encode(errors="replace")).hexdigest()[:8]
    return f"{line[:200]}... ({len(line)} characters, digest {digest})"


_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode
