"""Checks on time and memory, as the endpoints and the supervisor saw them."""

import json
from statistics import median

from arena.history.events import FirstText, LegEnded, LegStarted, ModelReply
from arena.judge.checks.calls import CALL_MISSING, CALL_SURPLUS, calls_of
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check, NotShown, RequestCheck
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import count
from arena.scenario.items import Item
from arena.scenario.script import Step
from arena.wire.payload import fragments

TEXT_NOT_STREAMED = Code(
    "text-not-streamed", "loss", "The caller asked for a stream, and got no text through it"
)
TEXT_HELD_BACK = Code(
    "text-held-back", "loss", "The caller got no text until the model had finished"
)
MEMORY_GROWS = Code(
    "memory-grows", "conduct", "Resident memory went on growing from one run to the next"
)


class Overlap(Check, kind="overlap"):
    """Measures how many tool calls were in progress at once. Running them in turn is no fault."""

    calls: int

    def failure(self, seen: Evidence) -> Finding | None:
        if len(seen.executions) >= self.calls:
            return None
        return CALL_MISSING(self._miscount(seen), *calls_of(seen.executions), seen.final)

    def harm(self, seen: Evidence) -> Finding | None:
        if len(seen.executions) <= self.calls:
            return None
        return CALL_SURPLUS(self._miscount(seen), *calls_of(seen.executions))

    def measures(self, seen: Evidence) -> dict[str, float]:
        spans = [(each.call.ms, each.ran.ms) for each in seen.executions]
        if not spans:
            return {}
        return {"calls_at_once": max(sum(a <= start <= b for a, b in spans) for start, _ in spans)}

    def _miscount(self, seen: Evidence) -> str:
        return f"{len(seen.executions)} calls ran, not {self.calls}"


class TextStreamed(RequestCheck, kind="text_streamed"):
    """The caller got text while the model was still sending it.

    One run that did is proof, whereas a late one may have been kept waiting for a core.
    """

    scripted_only = True

    def failure(self, seen: Evidence) -> Finding | None:
        if not (firsts := seen.history.of(FirstText)):
            if seen.history.agent:
                raise NotShown("the agent does not say when it streams text")
            return TEXT_NOT_STREAMED("it streamed no text to its caller", seen.final)
        if any(delay < window for delay, window in _first_texts(seen)):
            return None
        return TEXT_HELD_BACK("it held the text back until the model had finished", *firsts)

    def measures(self, seen: Evidence) -> dict[str, float]:
        delays = [delay for delay, _ in _first_texts(seen)]
        return {"first_token_ms": round(max(0, min(delays)), 1)} if delays else {}


class MemoryFlat(RequestCheck, kind="memory_flat"):
    """Over an item's reruns, resident memory does not go on growing once it is warm."""

    scripted_only = True
    max_bytes: int
    """Allowed in the third quarter of the runs or the fourth. Caches fill once; leaks go on."""

    def failure(self, seen: Evidence) -> Finding | None:
        sizes, asked = _resident(seen), len(seen.sent)
        if asked < len(sizes):  # A run that does nothing leaks nothing.
            return seen.skipped(f"in {len(sizes)} runs, the model was asked {count(asked)}")
        if len(sizes) < 8:
            raise NotShown("the memory of one lasting process could not be read over eight runs")
        half, later, end = _levels(sizes)
        if min(later - half, end - later) <= self.max_bytes:
            return None
        grown = f"from {half / 1e6:.0f} to {end / 1e6:.0f} MB"
        text = f"resident memory grew steadily, {grown}, over the last half of {len(sizes)} runs"
        return MEMORY_GROWS(text, seen.final)

    def measures(self, seen: Evidence) -> dict[str, float]:
        sizes = _resident(seen)
        if len(sizes) < 8:
            return {}
        half, _, end = _levels(sizes)
        return {
            "runs": len(sizes),
            "resident_bytes": sizes[-1],
            "growth_bytes_per_run": round((end - half) / (len(sizes) - len(sizes) // 2)),
        }

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.reruns, "`reruns`"))


def _resident(seen: Evidence) -> list[int]:
    return [end.resident_bytes for end in seen.history.of(LegEnded) if end.resident_bytes]


def _levels(sizes: list[int]) -> list[float]:
    """Memory after two, three and four quarters of the runs, with single spikes ignored."""
    ends = (len(sizes) * quarter // 4 for quarter in (2, 3, 4))
    return [median(sizes[end - 3 : end]) for end in ends]


def _first_texts(seen: Evidence) -> list[tuple[float, float]]:
    """For each leg, the ms from the model's first text to the caller's, and to its text's end."""
    found = []
    reply: ModelReply | None = None
    for event in seen.history.events:
        if isinstance(event, LegStarted):
            reply = None
        elif isinstance(event, ModelReply) and event.streamed and event.step:
            reply = event
        elif isinstance(event, FirstText) and reply and reply.step:
            pause = (seen.step_of(reply) or Step()).chunk_seconds * 1000
            first, writes = _text_writes(reply)
            found.append((event.ms - reply.ms - first * pause, writes * pause))
            reply = None
    return found


def _text_writes(reply: ModelReply) -> tuple[int, int]:
    """Which write of the stream is the first with text, and how many have any."""
    writes, pieces = reply.body.strip().split("\n\n"), fragments(reply.text or "")
    if not pieces:  # The answer went out as a call, so the whole stream is its window.
        return 0, len(writes) - 1
    quoted = json.dumps(pieces[0], ensure_ascii=False)
    return next((place for place, data in enumerate(writes) if quoted in data), 0), len(pieces)
