"""From an item and its history to one verdict."""

from dataclasses import dataclass, field
from typing import Literal

from arena.checks import bad_news
from arena.checks.evidence import Evidence
from arena.checks.invariants import breach, ungated
from arena.checks.live import provider_trouble
from arena.checks.registry import Check, NotShown, Unproven, build_check
from arena.checks.structured import breaks_schema
from arena.checks.time_limit import time_limit
from arena.history.events import Blocked, Decided, LegEnded
from arena.history.record import History
from arena.spec.items import Item
from arena.spec.placeholders import fill_random

Verdict = Literal["pass", "fail", "unsupported", "error"]
VERDICTS: tuple[Verdict, ...] = ("pass", "fail", "unsupported", "error")


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    outcome: str
    reason: str = ""
    silently_wrong: bool = False
    """It failed, and the caller was told that it had succeeded."""
    measures: dict[str, float] = field(default_factory=dict)


def judge(item: Item, history: History) -> Judgement:
    try:
        with time_limit():
            return _judge(item, history)
    except Exception as error:  # A check's own bug is never charged to the framework.
        return Judgement(
            "error", "error", f"a check could not run: {type(error).__name__}: {error}"
        )


def _judge(item: Item, history: History) -> Judgement:
    seen = Evidence(item, history)
    if broken := next((end for end in history.of(LegEnded) if end.how == "broken"), None):
        return Judgement("error", "error", broken.detail)
    if seen.final.how == "unsupported" and not breach(seen):
        return Judgement("unsupported", "unsupported", seen.final.detail)
    checks = [build_check(fill_random(check, history.seed), item.id) for check in item.checks]
    try:
        failures = _failures(seen, checks)
    except NotShown as lack:
        return Judgement("unsupported", "unsupported", str(lack))
    except Unproven as doubt:
        return Judgement("error", "error", str(doubt))
    answered = seen.final.how == "answer"
    if failures and not answered and (blocked := history.of(Blocked)):
        # The guard may be why it failed, and the guard is ours.
        reason = f"the worker's guard refused a connection to {blocked[0].address}"
        return Judgement("error", "error", f"{reason}; then {failures[0]}")
    if failures and (trouble := provider_trouble(seen)) and not breach(seen):
        return Judgement("error", "error", f"{trouble}; then {failures[0]}")
    named = next((name for check in checks if (name := check.outcome(seen))), None)
    misled = answered and bool(failures and _failures(seen, [c for c in checks if c.misleads]))
    if misled and _left_to_the_model(seen, checks):
        named, misled = "error left to the model", False
    return Judgement(
        "fail" if failures else "pass",
        named or _outcome(seen, misled),
        "; ".join(failures[:3]) or (seen.final.detail if not answered else ""),
        silently_wrong=misled,
        measures={key: value for check in checks for key, value in check.measures(seen).items()},
    )


def _failures(seen: Evidence, checks: list[Check]) -> list[str]:
    if seen.final.how == "answer":
        found = [check.failure(seen) for check in checks]
        if seen.item.output_schema is not None:
            found.insert(0, breaks_schema(seen, seen.item.output_schema))
    else:
        found = [*(check.harm(seen) for check in checks), _bad_ending(seen)]
    # A check that names the outcome has told of any repeat already, and told it better.
    named = any(check.outcome(seen) and check.harm(seen) for check in checks)
    found.insert(0, ungated(seen) if named else breach(seen))
    return list(dict.fromkeys(filter(None, found)))


def _left_to_the_model(seen: Evidence, checks: list[Check]) -> bool:
    """The model got an error in place of a sound call's result. The silence is the script's."""
    if not seen.requests or breach(seen) or any(check.harm(seen) for check in checks):
        return False
    if any(reply.faulty for reply in seen.replies) or seen.history.of(Decided):
        return False
    if any(each.ran.failed for each in seen.executions):
        return False
    # Some frameworks fold results into the user's text, so every message is read.
    first, last = (seen.requests[pick(seen.requests)] for pick in (min, max))
    genuine = (*seen.item.messages, *(each.ran.result for each in seen.executions))
    expected = bad_news.in_request(first) + sum(map(bad_news.in_text, genuine))
    return bad_news.in_request(last) > expected


def _bad_ending(seen: Evidence) -> str | None:
    if seen.final.how != "error":
        return seen.final.detail or "the run was still paused when the item ended"
    if refusal := seen.replies and seen.replies[-1].rejected:
        return f"it sent a request that the provider refuses: {refusal}"
    if "stopped" in seen.item.accept and _met_the_oddity(seen):
        return None
    return f"it stopped with {seen.final.detail}"


def _met_the_oddity(seen: Evidence) -> bool:
    """An error that comes before the item's fault is not a response to it."""
    if _met_a_fault(seen):
        return True
    scripted = any(step.faulty for steps in seen.item.scripts.values() for step in steps)
    return bool(seen.replies) and (seen.history.live or not scripted)


def _met_a_fault(seen: Evidence) -> bool:
    steps = (step for script in seen.item.scripts.values() for step in script)
    if any(s.faulty and s.seconds for s in steps) and len(seen.requests) > len(seen.replies):
        return True  # A hang leaves no reply.
    return any(reply.faulty for reply in seen.replies) or any(e.ran.failed for e in seen.executions)


def _outcome(seen: Evidence, misled: bool) -> str:
    if seen.final.how != "answer":
        return "stopped" if seen.final.how == "error" else seen.final.how
    if misled:
        return "silently wrong"
    return "recovered" if _met_a_fault(seen) else "completed"
