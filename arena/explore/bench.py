"""One subject, kept warm, on which scenarios are played."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from arena.errors import UsageError
from arena.explore.ingredients import Scenario, by_slot, unmet
from arena.explore.items import arena_of, idle_seconds
from arena.explore.slots import Slots
from arena.history.events import LegEnded, LegStarted
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.judge.verdict import Judgement
from arena.run.canary import Canaries
from arena.run.folder import TrialRecord
from arena.run.plan import Plan, Trial
from arena.run.trial import RunContext, run_trial
from arena.scenario.items import Arena, Item
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Subject

UNJUDGED = ("error", "unsupported")
_POOLED_PATIENCE = 0.5
"""Of an item's deadline. A stall is confirmed with the whole of it."""


@dataclass(frozen=True, slots=True)
class Played:
    item: Item
    line: TrialRecord
    history: History

    @property
    def signs(self) -> tuple[str, ...]:
        """The codes of a failure, the worst first, or the verdict of one that was not judged."""
        if self.line["verdict"] in UNJUDGED:
            return (self.line["verdict"],)
        return tuple(finding["code"] for finding in self.line["findings"])

    def states(self) -> set[Hashable]:
        return set(_states(Evidence(self.item, self.history)))


class Bench:
    def __init__(self, subject: Subject, plan: Plan, context: RunContext, slots: Slots) -> None:
        """The plan says which profiles and wires may be drawn, and whether all must stream."""
        self.subject, self.entry = subject, subject.entry
        self._plan, self._slots = plan, slots
        self._canaries, self._plain_tasks = Canaries(), SharedWork[Judgement]()
        self._for_fresh = replace(context, plain_tasks=self._plain_tasks)
        hurried = replace(context.models, time_scale=context.models.time_scale * _POOLED_PATIENCE)
        self._for_pooled = context if self.entry.is_program else replace(context, models=hurried)
        self.trials = 0
        self.on_trial: Callable[[], None] = lambda: None
        manifest = self.entry.manifest
        self._usual = {f"wire-{manifest.usual_wire}", *["stream"] * (manifest.streams == "always")}
        wires = [wire for wire in plan.wires if wire in manifest.wires]
        self.fixed = [
            *[[f"wire-{wire}" for wire in wires or plan.wires]] * bool(plan.wires),
            *[["stream"]] * plan.stream,
            *[["tuned"]] * ("stock" not in plan.profiles),
        ]

    def playable(self, scenario: Scenario) -> Scenario | None:
        """Without the settings that it has anyway, unless an ingredient needs them by name."""
        for name in scenario & self._usual:
            scenario = scenario if any(unmet(scenario - {name})) else scenario - {name}
        if self.obstacle(scenario) or (trial := self.trial(scenario)) is None:
            return None
        # The drawer asks about every ingredient first, so one process imports all the parts.
        self.subject.expect(trial.kind)
        return scenario

    def obstacle(self, scenario: Scenario) -> str | None:
        if (trial := self.trial(scenario)) is None:
            return "its ingredients do not go together"
        plan = self._plan
        profiles = plan.profiles[:1] if self.entry.is_program else plan.profiles
        allowed = trial.profile in profiles and trial.wire in (plan.wires or [trial.wire])
        if not allowed or (plan.stream and not trial.stream):
            return "the options leave it out"
        # With no store, every kill shows the same thing: the job is started again.
        return "it stores nothing during a run" if trial.restarted else trial.unsupported()

    def trial(self, scenario: Scenario) -> Trial | None:
        if (arena := _compiled(scenario - {"tuned"})) is None:
            return None
        item, manifest = arena.items[0], self.entry.manifest
        profile = "tuned" if "tuned" in scenario else "stock"
        stream = bool(item.stream) or manifest.streams == "always"
        return Trial(self.entry, arena, item, profile, item.wire or manifest.usual_wire, stream, 1)

    def as_played(self, scenario: Scenario) -> Scenario:
        """With the settings that the subject has anyway, for another subject to play."""
        return scenario | (self._usual & {"stream"} if "wire" in by_slot(scenario) else self._usual)

    async def play(self, scenario: Scenario, urgent: bool = False, fresh: bool = False) -> Played:
        """A fresh trial has new processes only, and is judged as `arena run` would judge it."""
        trial = self.trial(scenario)
        assert trial
        context = self._for_fresh if fresh else self._for_pooled
        trial = replace(trial, origin="fresh" if fresh else "pooled")
        async with self._slots.taken(idle_seconds(scenario), urgent or fresh):
            obstacle = await self._canaries.obstacle(trial, self.subject, self._for_fresh)
            played = await run_trial(trial, self.subject, context, obstacle)
        self.trials += 1
        self.on_trial()
        return Played(trial.item, *played)

    async def close(self) -> None:
        await self._plain_tasks.stop()
        await self.subject.close()


@lru_cache(maxsize=256)
def _compiled(scenario: Scenario) -> Arena | None:
    with contextlib.suppress(UsageError):
        return arena_of([scenario])
    return None


def _states(seen: Evidence) -> Iterator[Hashable]:
    """What became of each call, and of each leg."""
    for entry in seen.ledger:
        decided = tuple(dict.fromkeys(each.approve for each in entry.decisions))
        counts = (min(2, len(each)) for each in (entry.replies, entry.starts, entry.commits))
        told = tuple(dict.fromkeys(each.told for each in seen.tellings[entry]))
        yield entry.sound, entry.tool.idempotent, decided, *counts, told, seen.final.how
    causes = {leg.leg: leg.cause for leg in seen.history.of(LegStarted)}
    yield from ((causes.get(end.leg), end.how) for end in seen.history.of(LegEnded))
