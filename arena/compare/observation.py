"""One trial, cut down to what a second run of the same versions would repeat."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from arena.compare.masks import masked
from arena.history.additions import additions_to
from arena.history.events import LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.history.requests import conversations
from arena.run.expectations import varies
from arena.run.folder import Line
from arena.spec.items import Item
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


def observe(line: Line, item: Item, history: History) -> Observation:
    if line["verdict"] in ("error", "unsupported"):
        return {"verdict": line["verdict"]}
    requests = conversations(history)
    sent = history.of(ModelRequest)
    seen: Observation = {
        "verdict": line["verdict"],
        "endpoint": sorted({f"/v1{CODECS[each.wire].PATH}" for each in sent}),
        "schemas": _blocks(block for each in requests.values() for block in _schemas(each)),
        "parameters": _blocks(text for each in requests.values() for text in _parameters(each)),
    }
    if varies(line):
        return seen | {"verdict": VARIES}
    if line.get("findings"):
        seen["findings"] = ", ".join(sorted(each["code"] for each in line["findings"]))
    if _depends_on_timing(item, history):
        return seen
    calls = {call.number: f"{call.name}({_json(call.arguments)})" for call in history.of(ToolCall)}
    faults = (r for r in history.of(ModelReply) if r.faulty or r.status != 200)
    # The `n` of an escaped newline would join the next word, and hide a clock there from its mask.
    bodies = (masked(each.body.replace("\\n", " \n")) for each in sent)
    size = sum(len(body.encode(errors="replace")) for body in bodies)
    return seen | {
        "outcome": present_outcome(line["outcome"]),
        "prompt": _blocks(_prompt(item, history, requests)),
        "requests": len(sent),
        "retries": sum(reply.number < sent[-1].number for reply in faults),
        "calls": _tally(calls.values()),
        "effects": _tally(calls[ran.number] for ran in history.of(ToolRan) if ran.effect),
        # A tokenizer's count would change with every id, and with whether one is installed.
        "tokens": size // _BYTES_IN_A_TOKEN,
    }


def present_outcome(stored: str) -> str:
    """Stored runs and snapshots may hold an earlier name for the same behaviour."""
    return _RENAMED.get(stored, stored)


def _depends_on_timing(item: Item, history: History) -> bool:
    raced = item.attempts > 1 or item.delivery == "race" or (item.reuse and item.reuse.concurrent)
    cut_short = item.reruns and item.reruns.seconds
    return bool(raced or cut_short) or any(end.how == "stalled" for end in history.of(LegEnded))


def _prompt(item: Item, history: History, requests: dict[int, Request]) -> Iterator[str]:
    batches = [reply for reply in history.of(ModelReply) if len(reply.calls) > 1]
    ids = [call.id for reply in batches for call in reply.calls if call.id]
    whole: set[tuple[str, str]] = set()
    loose: set[str] = set()
    for number, request in sorted(requests.items()):
        added = {(a.unnumbered_place, a.text) for a in additions_to(request, item, history, number)}
        if item.conversations or (batches and number > batches[0].number):
            # Calls and results may be folded into one text, in the order in which they finished.
            # A memory's notes come in any order too, and its requests race the agent's.
            lines = (line.strip() for _, text in added - whole for line in text.split("\n"))
            loose |= {masked(_without_batch(line, ids)) for line in lines if line}
        else:
            whole |= added
    yield from (f"[{place}]\n{text}" for place, text in whole)
    if loose:
        when = "in all conversations" if item.conversations else "after parallel calls"
        yield "\n".join([f"[lines added {when}, sorted]", *sorted(loose)])


def _without_batch(line: str, ids: list[str]) -> str:
    places = [line.index(each) for each in set(ids) if each in line]
    return f"{line[: min(places)]}<{len(places)} calls>" if len(places) > 1 else line


def _schemas(request: Request) -> Iterator[str]:
    for tool in request.tools:
        strict = ", strict" if tool.strict else ""
        yield "\n".join([f"[the tool {tool.name}{strict}]", *_leaves(tool.parameters)])
    if request.response_schema is not None:
        yield "\n".join(["[the answer]", *_leaves(request.response_schema)])


def _parameters(request: Request) -> Iterator[str]:
    yield from _leaves(request.parameters, skipped=request.response_schema)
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


def _blocks(texts: Iterable[str]) -> list[str]:
    """Sorted, since parallel calls finish in any order."""
    blocks = sorted({masked(text) for text in set(texts)})
    return [_bounded(line) for block in blocks for line in block.split("\n")]


def _tally(texts: Iterable[str]) -> list[str]:
    counts = Counter(_bounded(masked(text)) for text in texts)
    return [text if n == 1 else f"{text} x{n}" for text, n in sorted(counts.items())]


def _bounded(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    digest = hashlib.sha256(line.encode(errors="replace")).hexdigest()[:8]
    return f"{line[:200]}... ({len(line)} characters, digest {digest})"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
