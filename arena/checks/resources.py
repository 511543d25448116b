"""Checks on time and memory, as the endpoints and the supervisor saw them."""

import json
from dataclasses import dataclass
from statistics import median

from arena.checks.evidence import Evidence
from arena.checks.registry import Check, NotShown
from arena.history.events import FirstText, LegEnded, LegStarted, ModelReply
from arena.wire.payload import fragments


@dataclass(frozen=True)
class Overlap(Check, kind="overlap"):
    """Measures how many tool calls were in progress at once. Running them in turn is no fault."""

    calls: int

    def failure(self, seen: Evidence) -> str | None:
        ran = len(seen.executions)
        return None if ran == self.calls else f"{ran} calls ran, not {self.calls}"

    def measures(self, seen: Evidence) -> dict[str, float]:
        spans = [(each.call.ms, each.ran.ms) for each in seen.executions]
        if not spans:
            return {}
        return {"calls_at_once": max(sum(a <= start <= b for a, b in spans) for start, _ in spans)}


@dataclass(frozen=True)
class TextStreamed(Check, kind="text_streamed"):
    """The caller got text while the model was still sending it.

    One run that did is proof, whereas a late one may have been kept waiting for a core.
    """

    def failure(self, seen: Evidence) -> str | None:
        if not seen.history.of(FirstText):
            if seen.history.agent:
                raise NotShown("the agent does not say when it streams text")
            return "it streamed no text to its caller"
        if any(delay < window for delay, window in _first_texts(seen)):
            return None
        return "it held the text back until the model had finished"

    def measures(self, seen: Evidence) -> dict[str, float]:
        delays = [delay for delay, _ in _first_texts(seen)]
        return {"first_token_ms": round(max(0, min(delays)), 1)} if delays else {}


@dataclass(frozen=True)
class MemoryFlat(Check, kind="memory_flat"):
    """Over an item's reruns, resident memory does not go on growing once it is warm."""

    max_bytes: int
    """Allowed in the third quarter of the runs or the fourth. Caches fill once; leaks go on."""

    def failure(self, seen: Evidence) -> str | None:
        sizes = _resident(seen)
        if len(sizes) < 8:
            raise NotShown("the memory of one lasting process could not be read over eight runs")
        half, later, end = _levels(sizes)
        if min(later - half, end - later) <= self.max_bytes:
            return None
        grown = f"from {half / 1e6:.0f} to {end / 1e6:.0f} MB"
        return f"resident memory grew steadily, {grown}, over the last half of {len(sizes)} runs"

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
            pause = seen.item.scripts[reply.script][reply.step - 1].chunk_seconds * 1000
            first, count = _text_writes(reply)
            found.append((event.ms - reply.ms - first * pause, count * pause))
            reply = None
    return found


def _text_writes(reply: ModelReply) -> tuple[int, int]:
    """Which write of the stream is the first with text, and how many have any."""
    writes, pieces = reply.body.strip().split("\n\n"), fragments(reply.text or "")
    if not pieces:  # The answer went out as a call, so the whole stream is its window.
        return 0, len(writes) - 1
    quoted = json.dumps(pieces[0], ensure_ascii=False)
    return next((place for place, data in enumerate(writes) if quoted in data), 0), len(pieces)
