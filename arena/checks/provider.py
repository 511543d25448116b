"""Checks on provider features that a framework's abstraction can lose."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence
from arena.checks.registry import Check, NotShown
from arena.history.events import LegEnded, ModelReply, ModelRequest
from arena.history.totals import totals
from arena.spec.items import MAIN
from arena.wire.conversation import Reasoning, Request

_NO_REQUEST = "no request was answered by the model"


@dataclass(frozen=True)
class ReasoningEchoed(Check, kind="reasoning_echoed"):
    """The request for the answer gives the model back its reasoning from each earlier step."""

    def failure(self, seen: Evidence) -> str | None:
        served = _served(seen)
        if not served:
            return _NO_REQUEST
        *earlier, last = served
        echoes = [echo for turn in seen.requests[last.number].messages for echo in turn.reasoning]
        # Where a step was asked for again, the run went on from its latest reply.
        kept = {reply.step or -reply.number: reply for reply in earlier}.values()
        thoughts = [(reply, reply.reasoning) for reply in kept if reply.reasoning]
        if not thoughts:
            return "the model sent no reasoning before its answer"
        for reply, thought in thoughts:
            if not any(_restores(seen, reply, thought, echo) for echo in echoes):
                fate = "was altered in" if _traces(thought, echoes) else "is missing from"
                return f"the reasoning of reply {reply.number} {fate} request {last.number}"
        return None


@dataclass(frozen=True)
class CacheMarkers(Check, kind="cache_markers"):
    """The request for the answer, which has the most to gain, asks for caching."""

    def failure(self, seen: Evidence) -> str | None:
        served = _served(seen)
        if not served:
            return _NO_REQUEST
        number = served[-1].number
        if seen.requests[number].cache_markers:
            return None
        return f"request {number} has no cache_control marker"


@dataclass(frozen=True)
class FallbackUsed(Check, kind="fallback_used"):
    """A model failed, and the answer came from another."""

    def failure(self, seen: Evidence) -> str | None:
        served = _served(seen)
        if not served:
            return _NO_REQUEST
        failed = {
            seen.requests[reply.number].model
            for reply in seen.replies
            if reply.status >= 400 and reply.number in seen.requests
        }
        answerer = seen.requests[served[-1].number].model
        if failed - {answerer}:
            return None
        return f"{answerer} gave the answer, and no other model had failed before it"


@dataclass(frozen=True)
class UsageReported(Check, kind="usage_reported"):
    def failure(self, seen: Evidence) -> str | None:
        stated = totals(seen.history)
        return _misreport(seen, "prompt_tokens", stated.prompt_tokens) or _misreport(
            seen, "completion_tokens", stated.completion_tokens
        )


@dataclass(frozen=True)
class CachedTokensReported(Check, kind="cached_tokens_reported"):
    def failure(self, seen: Evidence) -> str | None:
        return _misreport(seen, "cached_tokens", totals(seen.history).cached_tokens)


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


def _misreport(seen: Evidence, figure: str, stated: int) -> str | None:
    claims = [(end.claimed or {}).get(figure) for end in seen.history.of(LegEnded)]
    known = [claim for claim in claims if claim is not None]
    words = figure.replace("_", " ")
    if not known and seen.history.agent:
        raise NotShown(f"the agent reports no {words}")
    if not known:
        return f"it reported no {words}; the endpoint stated {stated}"
    if sum(known) != stated:
        return f"it reported {sum(known)} {words}; the endpoint stated {stated}"
    return None
