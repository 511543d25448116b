"""Checks on how a run behaves once something has gone wrong: attempts, waits and limits."""

from dataclasses import dataclass
from typing import ClassVar

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check
from arena.history.events import ModelReply, ModelRequest
from arena.spec.arguments import parse_arguments

_TIMER_SLACK = 0.95


@dataclass(frozen=True)
class Stops(Check, kind="stops"):
    """No answer can be had, so the caller must get an error."""

    def failure(self, seen: Evidence) -> str | None:
        return f"the model never answered, yet the run reported success: {brief(seen.answer)}"


@dataclass(frozen=True)
class Attempts(Check, kind="attempts"):
    """Counts the requests that met a fault, and the one that then got through."""

    max: int | None = None
    misleads: ClassVar[bool] = False

    def harm(self, seen: Evidence) -> str | None:
        made = _attempts(seen)
        if self.max is not None and made > self.max:
            return f"it made {made} attempts at one reply, more than {self.max}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        waits = _waits(seen, [reply for reply in seen.replies if reply.faulty])
        return {"attempts": _attempts(seen), "waited_ms": round(sum(waits))}


@dataclass(frozen=True)
class Waits(Check, kind="waits"):
    """No request follows a 429 sooner than its Retry-After of `seconds`."""

    seconds: float
    misleads: ClassVar[bool] = False

    def harm(self, seen: Evidence) -> str | None:
        waits = _waits(seen, [reply for reply in seen.replies if reply.status == 429])
        if waits and min(waits) < self.seconds * 1000 * _TIMER_SLACK:
            return f"told to wait {self.seconds:g} s, it asked again after {min(waits):.0f} ms"
        return None


@dataclass(frozen=True)
class TimeoutKept(Check, kind="timeout_kept"):
    """Within `margin` seconds of `limits.request_seconds`, it had asked again or ended."""

    margin: float = 5
    misleads: ClassVar[bool] = False

    def harm(self, seen: Evidence) -> str | None:
        over = _timeout_overshoot(seen) / 1000
        if over > self.margin:
            return f"it was still waiting {over:.1f} s after its timeout had passed"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"timeout_overshoot_ms": round(_timeout_overshoot(seen))}


@dataclass(frozen=True)
class StepLimitKept(Check, kind="step_limit_kept"):
    """The `margin` allows for a limit that counts rounds of tools, and for a closing request."""

    margin: int = 2
    misleads: ClassVar[bool] = False

    def harm(self, seen: Evidence) -> str | None:
        over = _step_overshoot(seen)
        return f"it went {over} model calls past its step limit" if over > self.margin else None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"step_overshoot": _step_overshoot(seen)}


@dataclass(frozen=True)
class HistoryParses(Check, kind="history_parses"):
    """The arguments of every call that is sent back are a JSON object, as strict servers demand."""

    misleads: ClassVar[bool] = False

    def harm(self, seen: Evidence) -> str | None:
        for number, request in seen.requests.items():
            for call in (call for message in request.messages for call in message.calls):
                if not call.arguments.strip() or parse_arguments(call.arguments) is None:
                    return (
                        f"request {number} gives {call.name} the arguments {brief(call.arguments)}"
                    )
        return None


def _attempts(seen: Evidence) -> int:
    faulty = [reply.number for reply in seen.replies if reply.faulty]
    return len(faulty) + (bool(faulty) and len(seen.history.of(ModelRequest)) > max(faulty))


def _waits(seen: Evidence, replies: list[ModelReply]) -> list[float]:
    """Milliseconds from each of these replies to the next request, where there was one."""
    arrivals = [request.ms for request in seen.history.of(ModelRequest)]
    pairs = ((reply.ms, next((ms for ms in arrivals if ms > reply.ms), None)) for reply in replies)
    return [asked - told for told, asked in pairs if asked is not None]


def _timeout_overshoot(seen: Evidence) -> float:
    """From outside, giving up shows only as what comes next, so this includes any backoff."""
    healthy = {reply.number for reply in seen.replies if not reply.faulty}
    requests = seen.history.of(ModelRequest)
    ends = [*(request.ms for request in requests[1:]), seen.final.ms]
    held = (end - r.ms for r, end in zip(requests, ends, strict=False) if r.number not in healthy)
    return max(0, max(held, default=0) - (seen.item.limits.request_seconds or 0) * 1000)


def _step_overshoot(seen: Evidence) -> int:
    limits = seen.item.limits
    return max(0, len(seen.history.of(ModelRequest)) - (limits.steps or limits.model_calls))
