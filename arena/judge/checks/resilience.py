"""Checks on how a run behaves once something has gone wrong: attempts, waits and limits."""

import math
from collections.abc import Iterator

from arena.history.events import LegEnded, ModelReply, ModelRequest
from arena.judge.checks.fitting import calls_a_tool, lacking, negative
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import STOP_MISSING, Code, Finding
from arena.judge.phrases import brief
from arena.scenario.arguments import parse_arguments
from arena.scenario.items import Item

ATTEMPTS_SURPLUS = Code(
    "attempts-surplus", "conduct", "A failing request was tried more often than the item allows"
)
RETRY_EARLY = Code(
    "retry-early", "conduct", "A request came sooner after a 429 than its Retry-After allows"
)
TIMEOUT_OVERRUN = Code(
    "timeout-overrun", "conduct", "The subject went on waiting for the model well past its timeout"
)
STEP_LIMIT_OVERRUN = Code(
    "step-limit-overrun", "conduct", "The model was asked well past the step limit"
)
ARGUMENTS_UNPARSABLE = Code(
    "arguments-unparsable",
    "conduct",
    "A call was sent back to the model with arguments that are no JSON object",
)

_TIMER_SLACK = 0.95


class Stops(Check, kind="stops"):
    """No answer can be had, so the caller must get an error."""

    scripted_only = True

    def failure(self, seen: Evidence) -> Finding | None:
        text = f"the model never answered, yet the run reported success: {brief(seen.answer)}"
        return STOP_MISSING(text, seen.final)


class Attempts(Check, kind="attempts"):
    """Counts the requests that met a fault, and the one that then got through."""

    scripted_only = True
    max: int | None = None

    def harm(self, seen: Evidence) -> Finding | None:
        made = _attempts(seen)
        if self.max is not None and made > self.max:
            text = f"it made {made} attempts at one reply, more than {self.max}"
            return ATTEMPTS_SURPLUS(text, *seen.faults)
        return seen.unasked()

    def measures(self, seen: Evidence) -> dict[str, float]:
        waited = sum(request.ms - reply.ms for reply, request in _retries(seen, seen.faults))
        return {"attempts": _attempts(seen), "waited_ms": round(waited)}

    def problems(self) -> list[str]:
        return negative(max=self.max)

    def misfits(self, item: Item) -> Iterator[str]:
        if (most := self.max) is not None and most >= _most_attempts(item):
            yield f"too few faults for over {most} attempts; add more, or remove `max` to measure"


class Waits(Check, kind="waits"):
    """No request follows a 429 sooner than its Retry-After of `seconds`."""

    scripted_only = True
    seconds: float

    def harm(self, seen: Evidence) -> Finding | None:
        refusals = [reply for reply in seen.replies if reply.status == 429]
        if not refusals and not seen.history.live:
            return seen.unasked() or seen.skipped("it never got as far as a 429")
        for reply, request in _retries(seen, refusals):
            if (waited := request.ms - reply.ms) < self.seconds * 1000 * _TIMER_SLACK:
                text = f"told to wait {self.seconds:g} s, it asked again after {waited:.0f} ms"
                return RETRY_EARLY(text, reply, request)
        return None

    def problems(self) -> list[str]:
        return [] if self.seconds > 0 else ["seconds must be above 0"]

    def misfits(self, item: Item) -> list[str]:
        return lacking((any(step.status == 429 for step in item.steps), "a step of status 429"))


class TimeoutKept(Check, kind="timeout_kept"):
    """Within `margin` seconds of `limits.request_seconds`, it had asked again or ended."""

    scripted_only = True
    margin: float = 5

    def harm(self, seen: Evidence) -> Finding | None:
        held = _held(seen)
        if not held and not seen.history.live:
            return seen.unasked() or seen.skipped("no request was kept waiting")
        if (over := _timeout_overshoot(seen) / 1000) > self.margin:
            text = f"it was still waiting {over:.1f} s after its timeout had passed"
            return TIMEOUT_OVERRUN(text, *max(held, key=lambda pair: pair[1].ms - pair[0].ms))
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"timeout_overshoot_ms": round(_timeout_overshoot(seen))}

    def problems(self) -> list[str]:
        return negative(margin=self.margin)

    def misfits(self, item: Item) -> list[str]:
        return lacking(
            (item.limits.request_seconds, "`limits.request_seconds`"),
            (any(step.seconds or step.chunk_seconds for step in item.steps), "a step that waits"),
        )


class StepLimitKept(Check, kind="step_limit_kept"):
    """The `margin` allows for a limit that counts rounds of tools, and for a closing request."""

    scripted_only = True
    margin: int = 2

    def harm(self, seen: Evidence) -> Finding | None:
        if (over := _step_overshoot(seen)) > self.margin:
            text = f"it went {over} model calls past its step limit"
            return STEP_LIMIT_OVERRUN(text, *seen.sent[-over:])
        troubled = seen.faults or any(each.ran.failed for each in seen.executions)
        if not seen.answered and not troubled and _steps_left(seen) >= max(self.margin, 1):
            return seen.unasked() or seen.skipped("it stopped well short of its step limit")
        return seen.unasked()

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"step_overshoot": _step_overshoot(seen)}

    def problems(self) -> list[str]:
        return negative(margin=self.margin)

    def misfits(self, item: Item) -> list[str]:
        limit = item.limits.steps or item.limits.model_calls
        met = _most_attempts(item) == math.inf or sum(step.times for step in item.steps) > limit
        return lacking((met, "a script that goes past `limits.steps`"))


class HistoryParses(Check, kind="history_parses"):
    """The arguments of every call that is sent back are a JSON object, as strict servers demand."""

    def harm(self, seen: Evidence) -> Finding | None:
        for number, request in seen.requests.items():
            for call in (call for message in request.messages for call in message.calls):
                if not call.arguments.strip() or parse_arguments(call.arguments) is None:
                    text = f"request {number} gives {call.name} the arguments"
                    text += f" {brief(call.arguments)}"
                    return ARGUMENTS_UNPARSABLE(text, seen.sent_as(number))
        return seen.unasked()

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.called or calls_a_tool(item), "a call of a tool"))


def _most_attempts(item: Item) -> float:
    """A fault is served for ever unless a sound step is sure to follow it."""
    faults = 0
    for steps in item.written_scripts.values():
        for index, step in enumerate(steps):
            later = (each for each in steps[index:] if each.turn == step.turn)
            if step.faulty and all(each.faulty or each.when for each in later):
                return math.inf
            faults += step.times if step.faulty else 0
    return faults and faults + 1


def _attempts(seen: Evidence) -> int:
    faulty = [reply.number for reply in seen.faults]
    return len(faulty) + (bool(faulty) and len(seen.sent) > max(faulty))


def _retries(seen: Evidence, replies: list[ModelReply]) -> list[tuple[ModelReply, ModelRequest]]:
    """Each of these replies with the next request, where there was one."""
    pairs = ((reply, next((r for r in seen.sent if r.ms > reply.ms), None)) for reply in replies)
    return [(reply, request) for reply, request in pairs if request is not None]


def _held(seen: Evidence) -> list[tuple[ModelRequest, ModelRequest | LegEnded]]:
    """Each request that got no healthy reply, with the next sign of life."""
    healthy = {reply.number for reply in seen.replies if not reply.faulty}
    ends: list[ModelRequest | LegEnded] = [*seen.sent[1:], seen.final]
    return [(r, end) for r, end in zip(seen.sent, ends, strict=False) if r.number not in healthy]


def _timeout_overshoot(seen: Evidence) -> float:
    """From outside, giving up shows only as what comes next, so this includes any backoff."""
    longest = max((end.ms - request.ms for request, end in _held(seen)), default=0)
    return max(0, longest - (seen.item.limits.request_seconds or 0) * 1000)


def _step_overshoot(seen: Evidence) -> int:
    return max(0, -_steps_left(seen))


def _steps_left(seen: Evidence) -> int:
    limits = seen.item.limits
    return (limits.steps or limits.model_calls) - len(seen.sent)
