"""Checks on provider features that a framework's abstraction can lose."""

from arena.history.events import ModelReply
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check, NotShown
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Code, Finding
from arena.scenario.items import Item
from arena.scenario.script import MAIN
from arena.wire.conversation import Reasoning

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
USAGE_MISSING = Code(
    "usage-missing", "conduct", "It did not report the tokens that the item asks for"
)


class _ReplyCheck(Check):
    """Its `failure` is asked only if the model gave the task some good reply."""

    def skipped(self, seen: Evidence) -> Finding | None:
        if _served(seen):
            return None
        return seen.unasked() or seen.skipped("no request was answered by the model")


class ReasoningEchoed(_ReplyCheck, kind="reasoning_echoed"):
    """The request for the answer gives the model back its reasoning from each earlier step."""

    def failure(self, seen: Evidence) -> Finding | None:
        *earlier, last = _served(seen)
        echoes = [echo for turn in seen.requests[last.number].messages for echo in turn.reasoning]
        # Where a step was asked for again, the run went on from its latest reply.
        kept = {reply.step or -reply.number: reply for reply in earlier}.values()
        thoughts = [(reply, reply.reasoning) for reply in kept if reply.reasoning]
        if not thoughts:
            return SKIPPED("the model sent no reasoning before its answer", last)
        for reply, thought in thoughts:
            if not any(_restores(seen, reply, thought, echo) for echo in echoes):
                code, fate = REASONING_LOST, "is missing from"
                if any(e.signature == thought.signature or e.text == thought.text for e in echoes):
                    code, fate = REASONING_ALTERED, "was altered in"
                text = f"the reasoning of reply {reply.number} {fate} request {last.number}"
                return code(text, reply, seen.sent_as(last.number))
        return None


class CacheMarkers(_ReplyCheck, kind="cache_markers"):
    """The request for the answer, which has the most to gain, asks for caching."""

    def failure(self, seen: Evidence) -> Finding | None:
        number = _served(seen)[-1].number
        if seen.requests[number].cache_markers:
            return None
        text = f"request {number} has no cache_control marker"
        return CACHE_MARKER_LOST(text, seen.sent_as(number))


class FallbackUsed(_ReplyCheck, kind="fallback_used"):
    """A model failed, and the answer came from another."""

    def failure(self, seen: Evidence) -> Finding | None:
        last = _served(seen)[-1]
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

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.fallback, '"fallback": true'))


class UsageReported(Check, kind="usage_reported"):
    """Only that it is reported at all. An invariant holds every report to the endpoint's."""

    def failure(self, seen: Evidence) -> Finding | None:
        return _unreported(seen, "prompt_tokens") or _unreported(seen, "completion_tokens")


class CachedTokensReported(Check, kind="cached_tokens_reported"):
    def failure(self, seen: Evidence) -> Finding | None:
        return _unreported(seen, "cached_tokens")


def _unreported(seen: Evidence, figure: str) -> Finding | None:
    if (seen.final.claimed or {}).get(figure) is not None:
        return None
    words = figure.replace("_", " ")
    if seen.history.agent:
        raise NotShown(f"the agent reports no {words}")
    return USAGE_MISSING(f"it reported no {words}", seen.final)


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
    if seen.sent_as(reply.number).wire != "responses":
        return (echo.text, echo.signature) == (thought.text, thought.signature)
    # Here the text is only a summary. The model reads the encrypted content, or the stored item.
    if echo.signature:
        return echo.signature == thought.signature
    stored = seen.requests[reply.number].parameters.get("store") is not False
    return stored and echo.id == (thought.id or f"rs_{reply.id}")
