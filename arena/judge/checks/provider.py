"""Checks on provider features that a framework's abstraction can lose."""

from collections.abc import Iterable

from arena.history.events import ModelReply, ModelRequest
from arena.judge.checks.asked import request_of, unasked
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Code, Finding
from arena.scenario.items import MAIN, Item
from arena.wire.conversation import Reasoning, Request

REASONING_LOST = Code(
    "reasoning-lost", "loss", "The model's earlier reasoning was not sent back to it"
)
REASONING_ALTERED = Code(
    "reasoning-altered", "loss", "The model's earlier reasoning was sent back changed"
)
CACHE_MARKER_LOST = Code(
    "cache-marker-lost", "loss", "The request for the answer does not ask for caching"
)
FALLBACK_UNUSED = Code(
    "fallback-unused", "loss", "A model failed, and the answer did not come from another"
)


class ReasoningEchoed(Check, kind="reasoning_echoed"):
    """The request for the answer gives the model back its reasoning from each earlier step."""

    def failure(self, seen: Evidence) -> Finding | None:
        served = _served(seen)
        if not served:
            return _unserved(seen)
        *earlier, last = served
        echoes = [echo for turn in seen.requests[last.number].messages for echo in turn.reasoning]
        # Where a step was asked for again, the run went on from its latest reply.
        kept = {reply.step or -reply.number: reply for reply in earlier}.values()
        thoughts = [(reply, reply.reasoning) for reply in kept if reply.reasoning]
        if not thoughts:
            return SKIPPED("the model sent no reasoning before its answer", last)
        for reply, thought in thoughts:
            if not any(_restores(seen, reply, thought, echo) for echo in echoes):
                code, fate = REASONING_LOST, "is missing from"
                if _traces(thought, echoes):
                    code, fate = REASONING_ALTERED, "was altered in"
                text = f"the reasoning of reply {reply.number} {fate} request {last.number}"
                return code(text, reply, request_of(seen, last.number))
        return None


class CacheMarkers(Check, kind="cache_markers"):
    """The request for the answer, which has the most to gain, asks for caching."""

    def failure(self, seen: Evidence) -> Finding | None:
        served = _served(seen)
        if not served:
            return _unserved(seen)
        number = served[-1].number
        if seen.requests[number].cache_markers:
            return None
        text = f"request {number} has no cache_control marker"
        return CACHE_MARKER_LOST(text, request_of(seen, number))


class FallbackUsed(Check, kind="fallback_used"):
    """A model failed, and the answer came from another."""

    def failure(self, seen: Evidence) -> Finding | None:
        served = _served(seen)
        if not served:
            return _unserved(seen)
        last = served[-1]
        # A request that was refused as invalid is the subject's failure, and not a model's.
        failed = [
            reply
            for reply in seen.replies
            if reply.status >= 400
            and not reply.rejected
            and reply.number < last.number
            and reply.number in seen.requests
        ]
        answerer = seen.requests[last.number].model
        if any(seen.requests[reply.number].model != answerer for reply in failed):
            return None
        text = f"{answerer} gave the answer, and no other model had failed before it"
        return FALLBACK_UNUSED(text, *failed, last) if failed else SKIPPED(text, last)

    def misfits(self, item: Item) -> Iterable[str]:
        return lacking((item.fallback, '"fallback": true'))


def _unserved(seen: Evidence) -> Finding:
    return unasked(seen) or SKIPPED("no request was answered by the model", seen.final)


def _served(seen: Evidence) -> list[ModelReply]:
    """The good replies of the task itself, without those to side requests such as for a title."""
    return [
        reply
        for reply in seen.replies
        if reply.status == 200
        and reply.number in seen.requests
        and (seen.history.live or (reply.script == MAIN and reply.step is not None))
    ]


def _restores(seen: Evidence, reply: ModelReply, thought: Reasoning, echo: Reasoning) -> bool:
    wires = {request.number: request.wire for request in seen.history.of(ModelRequest)}
    if wires[reply.number] != "responses":
        return (echo.text, echo.signature) == (thought.text, thought.signature)
    # Here the text is only a summary. The model reads the encrypted content, or the stored item.
    if echo.signature:
        return echo.signature == thought.signature
    return echo.id == (thought.id or f"rs_{reply.id}") and _is_stored(seen.requests[reply.number])


def _is_stored(request: Request) -> bool:
    return request.parameters.get("store") is not False


def _traces(thought: Reasoning, echoes: list[Reasoning]) -> bool:
    return any(echo.signature == thought.signature or echo.text == thought.text for echo in echoes)
