"""A trial's costs, summed over its legs."""

from dataclasses import dataclass

from arena.history.events import (
    LegEnded,
    LegStarted,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolRan,
)
from arena.history.record import History


@dataclass(frozen=True, slots=True)
class Totals:
    model_calls: int
    tool_calls: int
    effects: int
    request_bytes: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    latency_ms: float
    """Time with a leg in progress. Start-up and the wait for a person are left out."""
    overhead_ms: float
    """`latency_ms` less the time inside the model endpoint and the tools."""
    warm: bool
    """No leg was the first that its process ran."""


def totals(history: History) -> Totals:
    requests, replies = history.of(ModelRequest), history.of(ModelReply)
    starts, ran = history.of(LegStarted), history.of(ToolRan)
    usages = [reply.usage for reply in replies if reply.usage]
    began = {start.leg: start.ms for start in starts}
    legs = [(began[end.leg], end.ms) for end in history.of(LegEnded) if end.leg in began]
    asked = {request.number: request.ms for request in requests}
    called = {call.number: call.ms for call in history.of(ToolCall)}
    waits = [(asked[reply.number], reply.ms) for reply in replies]
    waits += [(called[run.number], run.ms) for run in ran]
    latency = _covered(legs)
    return Totals(
        model_calls=len(requests),
        tool_calls=sum(not run.absorbed for run in ran),
        effects=sum(run.effect for run in ran),
        request_bytes=sum(request.size for request in requests),
        prompt_tokens=sum(usage.prompt_tokens for usage in usages),
        completion_tokens=sum(usage.completion_tokens for usage in usages),
        cached_tokens=sum(usage.cached_tokens for usage in usages),
        latency_ms=round(latency, 3),
        overhead_ms=round(max(0, latency - _covered(waits)), 3),
        warm=all(start.warm for start in starts),
    )


def _covered(spans: list[tuple[float, float]]) -> float:
    """The length of the union, since legs and calls can overlap."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
