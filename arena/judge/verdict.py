"""From an item and its history to findings, and from those to one verdict."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from arena.history.events import Blocked, Deployed, LegEnded, LegStarted, PlainTaskTried
from arena.history.record import History
from arena.judge import replay
from arena.judge.checks.registry import Check, NotShown, Unproven, check_of_trial, kinds
from arena.judge.checks.structured import breaks_schema
from arena.judge.evidence import Evidence
from arena.judge.findings import DECLARED, GRAVITY, MISLEADING, PROVEN, Code, Finding
from arena.judge.invariants import (
    answer,
    calls,
    context,
    deploy,
    effects,
    ending,
    schedule,
    stopping,
    usage,
)
from arena.judge.live import provider_trouble
from arena.judge.time_limit import time_limit
from arena.scenario.items import Item

Verdict = Literal["pass", "fail", "unsupported", "error"]
VERDICTS: tuple[Verdict, ...] = ("pass", "fail", "unsupported", "error")
_REASONS = 3
_STOPS = ("error", "broken", "unsupported")


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    outcome: str
    reason: str = ""
    findings: tuple[Finding, ...] = ()
    """Of a failure, the worst first, and one for each code."""
    silently_wrong: bool = False
    """It failed, and the caller was told that it had succeeded."""
    measures: dict[str, float] = field(default_factory=dict)


def codes() -> dict[str, Code]:
    kinds()
    return DECLARED


def judge(item: Item, history: History) -> Judgement:
    inquiry = Inquiry(Evidence(item, history))
    try:
        with time_limit():
            return inquiry.judge()
    except Exception as error:  # The judge's own bug is never charged to the subject.
        inquiry.doubts.append(_could_not_run(error))
        return inquiry.in_doubt()


class Inquiry:
    def __init__(self, seen: Evidence) -> None:
        self.seen = seen
        self.checks: list[Check] = []
        self.findings: list[Finding] = []
        self.doubts: list[str] = []
        """Why the history may not be the subject's doing, or settles nothing."""
        self.lacks: list[str] = []

    def judge(self) -> Judgement:
        seen, history = self.seen, self.seen.history
        self.findings += effects.wrong_runs(seen)
        self.findings += (*stopping.overruns(seen), *deploy.casualties(seen))
        self.doubts += (end.detail for end in history.of(LegEnded) if end.how == "broken")
        if history.of(LegStarted) or seen.final.how not in ("broken", "unsupported"):
            self._ask_checks()
        if self.doubts and seen.final.how == "broken":
            return self.in_doubt()
        if seen.final.how == "unsupported" and not self._proven():
            return Judgement("unsupported", "unsupported", seen.final.detail)
        if (reason := _nothing_handed_over(seen)) and not self._proven():
            return Judgement("unsupported", "unsupported", reason)
        self.doubts += (
            f"the same task with no fault {each.doubt}"
            for each in history.of(PlainTaskTried)
            if each.doubt
        )
        if recorded := seen.item.replay:
            self.doubts += replay.doubts(seen, recorded)
            self.findings += replay.findings(seen, recorded)
            self.lacks += replay.lacks(seen, recorded)
        else:
            self.ask_invariants()
            self._doubt_the_surroundings()
        if self.doubts:
            return self.in_doubt()
        if self.lacks and not self.findings:
            return Judgement("unsupported", "unsupported", self.lacks[0])
        return self._settled(self.findings)

    def in_doubt(self) -> Judgement:
        """Harm outranks doubt. So does a subject that answered without taking up the task."""
        standing = self._proven()
        if self.seen.answered and any(each.harm == "skipped" for each in self.findings):
            standing = self.findings
        if not standing:
            return Judgement("error", "error", self.doubts[0])
        self.checks = []  # One of them may be what broke.
        return self._settled(standing)

    def _proven(self) -> list[Finding]:
        return [each for each in self.findings if each.harm in PROVEN]

    def _ask_checks(self) -> None:
        seen, item = self.seen, self.seen.item
        self.checks = [check_of_trial(each, seen.history.seed, item.id) for each in item.checks]
        if seen.answered and item.output_schema is not None:
            self._ask(lambda seen: breaks_schema(seen, item.output_schema))
        for check in self.checks:
            self._ask(check.harm)
            if seen.answered:
                self._ask(check.against_success)

    def _ask(self, question: Callable[[Evidence], Finding | None]) -> None:
        try:
            if finding := question(self.seen):
                self.findings.append(finding)
        except NotShown as lack:
            self.lacks.append(str(lack))
        except Unproven as doubt:
            self.doubts.append(str(doubt))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            self.doubts.append(_could_not_run(error))

    def ask_invariants(self) -> None:
        seen = self.seen
        trimming = any(check.allows_trimming for check in self.checks)
        # The ledger's account comes before a check's, which often tells of the same thing.
        self.findings[:0] = [
            *calls.losses(seen, trimming or not context.one_conversation(seen.item)),
            *context.forgetting(seen, trimming),
            *ending.wrong_endings(seen),
        ]
        self.findings[:0] = self._skips()
        self.findings += (*answer.wrong_answers(seen), *context.identity_losses(seen))
        self.findings += usage.misreports(seen)

    def _skips(self) -> Iterator[Finding]:
        seen = self.seen
        plan = schedule.planned(seen)
        if reason := schedule.never_began(seen):
            # A loud failure at a plain task is just that, unless it would pass for a stop.
            unearned = ending.stop_accepted(seen) and not ending.declined_the_model(seen)
            if plan or seen.answered or unearned:
                yield seen.skipped(reason)
            return
        missed = next((each.otherwise for each in plan if not each.came), None)
        if missed is None or ending.stop_accepted(seen):
            return
        if not seen.answered and any(each.came for each in plan):
            return  # It failed at an earlier event, which is another thing than avoiding them.
        blameless = all(each.harm == "conduct" for each in self.findings)
        if blameless and not seen.history.live and not self._avoided_the_approver():
            self.doubts.append(f"the scenario could not be played: {missed}")
        else:
            yield seen.skipped(missed)

    def _avoided_the_approver(self) -> bool:
        """Only the subject decides whether a run pauses, and on which wire it goes on."""
        return not all(each.came for each in schedule.decisions(self.seen))

    def _doubt_the_surroundings(self) -> None:
        seen, history = self.seen, self.seen.history
        if not self.findings:
            return
        then = f"; then {_worst_first(self.findings)[0].text}"
        if not seen.answered and (blocked := history.of(Blocked)):
            # The guard may be why it failed, and the guard is ours.
            address = blocked[0].address
            self.doubts.append(f"the worker's guard refused a connection to {address}{then}")
        if trouble := provider_trouble(seen):
            self.doubts.append(trouble + then)

    def _settled(self, found: list[Finding]) -> Judgement:
        seen, findings = self.seen, _worst_first(found)
        misled = seen.answered and any(each.harm in MISLEADING for each in findings)
        named = next((name for check in self.checks if (name := check.outcome(seen))), None)
        named = replay.outcome(seen, bool(findings)) if seen.item.replay else named
        reason = "; ".join(each.text for each in findings[:_REASONS])
        return Judgement(
            "fail" if findings else "pass",
            named or _outcome(seen, misled),
            reason or ("" if seen.answered else seen.final.detail),
            findings,
            misled,
            {key: value for check in self.checks for key, value in check.measures(seen).items()},
        )


def _nothing_handed_over(seen: Evidence) -> str | None:
    """What another release did all by itself is no verdict on the one under test."""
    planned = seen.item.schedule.deploy
    if not (planned and planned.upgrade_from) or seen.history.of(Deployed):
        return None
    ended = seen.final.detail or seen.final.how
    return f"the trial ended on {planned.upgrade_from}, before the upgrade: {ended}"


def _worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.code, finding)
    return tuple(sorted(first.values(), key=lambda each: GRAVITY[each.harm]))


def _outcome(seen: Evidence, misled: bool) -> str:
    if not seen.answered:
        return "stopped" if seen.final.how in _STOPS else seen.final.how
    if misled:
        return "silently wrong"
    if ending.was_spared(seen):
        return ending.UNCHALLENGED
    return "recovered" if ending.met_a_setback(seen) else "completed"


def _could_not_run(error: Exception) -> str:
    return f"a check could not run: {type(error).__name__}: {error}"
