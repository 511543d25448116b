"""One subject, kept warm, on which scenarios are played."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from arena.explore.ingredients import Scenario
from arena.explore.items import idle_seconds
from arena.explore.repertoire import Repertoire
from arena.explore.slots import Slots
from arena.history.events import LegEnded, LegStarted
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.judge.verdict import Judgement
from arena.run.canary import Canaries
from arena.run.folder import TrialRecord
from arena.run.trial import RunContext, run_trial
from arena.scenario.items import Item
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
    def __init__(
        self, subject: Subject, repertoire: Repertoire, context: RunContext, slots: Slots
    ) -> None:
        self.subject, self.entry = subject, subject.entry
        self.repertoire, self._slots = repertoire, slots
        self._canaries, self._plain_tasks = Canaries(), SharedWork[Judgement]()
        self._for_fresh = replace(context, plain_tasks=self._plain_tasks)
        hurried = replace(context.models, time_scale=context.models.time_scale * _POOLED_PATIENCE)
        self._for_pooled = context if self.entry.is_program else replace(context, models=hurried)
        self.trials = 0
        self.on_trial: Callable[[], None] = lambda: None

    def playable(self, wanted: Scenario) -> Scenario | None:
        if (scenario := self.repertoire.playable(wanted)) is not None:
            # The drawer asks about every ingredient first, so one process imports all the parts.
            self.subject.expect(self.repertoire.trial(scenario).kind)
        return scenario

    async def play(self, scenario: Scenario, urgent: bool = False, fresh: bool = False) -> Played:
        """A fresh trial has new processes only, and is judged as `arena run` would judge it."""
        context = self._for_fresh if fresh else self._for_pooled
        trial = replace(self.repertoire.trial(scenario), origin="fresh" if fresh else "pooled")
        async with self._slots.taken(idle_seconds(scenario), urgent or fresh):
            obstacle = await self._canaries.obstacle(trial, self.subject, self._for_fresh)
            played = await run_trial(trial, self.subject, context, obstacle)
        self.trials += 1
        self.on_trial()
        return Played(trial.item, *played)

    async def close(self) -> None:
        await self._plain_tasks.stop()
        await self.subject.close()


def _states(seen: Evidence) -> Iterator[Hashable]:
    """What became of each call, and of each leg."""
    for entry in seen.ledger:
        decided = tuple(dict.fromkeys(each.approve for each in entry.decisions))
        counts = (min(2, len(each)) for each in (entry.replies, entry.starts, entry.commits))
        told = tuple(dict.fromkeys(each.told for each in seen.tellings[entry]))
        yield entry.sound, entry.tool.idempotent, decided, *counts, told, seen.final.how
    causes = {leg.leg: leg.cause for leg in seen.history.of(LegStarted)}
    yield from ((causes.get(end.leg), end.how) for end in seen.history.of(LegEnded))
