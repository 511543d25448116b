"""A run's trials by what pairs them, each read from the folder only when it is asked for."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple, Self

from arena.compare.circumstances import circumstances_of, recurring_ids
from arena.compare.coarse_masks import coarsely_masked
from arena.compare.lean_history import alike, lean_history, sizes
from arena.compare.masks import Masks
from arena.compare.observation import Judgement, Observation, judgement_of, observe, with_tokens
from arena.errors import UsageError
from arena.history.events import ModelRequest
from arena.history.record import History
from arena.run.folder import ITEMS, RunFolder, TrialRecord
from arena.scenario.items import Item
from arena.scenario.written import read_item

_SAMPLED = 4
"""Trials of each arena, in which to look for an agent's fixed ids."""


class Who(NamedTuple):
    framework: str
    version: str

    @classmethod
    def of(cls, line: TrialRecord) -> Self:
        return cls(line["framework"], line["version"])

    def __str__(self) -> str:
        return f"{self.framework} {self.version}".strip()


class Case(NamedTuple):
    """What pairs a trial with its counterpart under another version."""

    arena: str
    item: str
    profile: str
    wire: str
    stream: bool
    repeat: int

    @classmethod
    def of(cls, line: TrialRecord) -> Self:
        return cls(*(line[name] for name in cls._fields))

    def __str__(self) -> str:
        ways = [self.profile, self.wire, *["streamed"] * self.stream]
        ways += [f"repeat {self.repeat}"] * (self.repeat > 1)
        return f"{self.arena}/{self.item} ({', '.join(ways)})"


class RunReader:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.planned = folder, folder.info["plan"]["trials"]
        self.trials: dict[Who, dict[Case, RunTrial]] = defaultdict(dict)
        # A large run repeats these many times over, so equal ones are kept once.
        shared: Callable[[Any], Any] = cache(lambda value: value)
        busy_ms = 0
        for line in folder.trials():
            parts = (line["framework"], Case.of(line), judgement_of(line), line["reason"])
            framework, case, judged, reason = map(shared, parts)
            trial = RunTrial(self, framework, case, judged, reason, line.get("history"))
            self.trials[Who.of(line)][case] = trial
            busy_ms += line.get("latency_ms") or 0
        # Most items are never built, since most pairs are plainly alike.
        self._items = {key: json.dumps(item) for key, item in folder.plain_items()}
        self.item = lru_cache(maxsize=1024)(self._build)
        self.held = sum(map(len, self.trials.values()))
        circumstances = circumstances_of(folder, busy_ms / 1000)
        circumstances.literals |= recurring_ids(self._of_agent())
        self.masks, self.knows_folders = Masks(circumstances), bool(circumstances.folders)

    def item_text(self, case: Case) -> str:
        try:
            return self._items[case.arena, case.item]
        except KeyError:
            place = self.folder.path / ITEMS
            raise UsageError(f"{place}: lacks the item {case.item!r}; restore the file") from None

    def _build(self, text: str) -> Item:
        return read_item(json.loads(text), str(self.folder.path / ITEMS))

    def _of_agent(self) -> Iterator[History]:
        trials = self.trials.get(Who("agent", ""), {})
        ran = sorted(case for case, trial in trials.items() if trial.judgement.was_judged)
        for _, cases in groupby(ran, key=lambda case: case.arena):
            yield from (trials[case].history() for case in islice(cases, _SAMPLED))


@dataclass(frozen=True, slots=True)
class RunTrial:
    run: RunReader
    framework: str
    case: Case
    judgement: Judgement
    reason: str
    place: list[int] | None
    """Of its history in the file."""

    @property
    def verdict(self) -> str:
        return self.judgement.verdict

    def history(self) -> History:
        line = {"framework": self.framework, "history": self.place, **self.case._asdict()}
        return self.run.folder.history(line, lean_history)

    def observation(self, coarse: bool = False) -> Observation:
        if not self.judgement.was_judged:
            return {"verdict": self.verdict}
        return self._observed(self.history(), tokens=True, coarse=coarse)

    def beside(self, other: "RunTrial") -> tuple[Observation, Observation]:
        """Of a trial that both runs judged, leaving out what is plainly the same."""
        first, second, item = self.history(), other.history(), self.run.item_text(self.case)
        same_task = item == other.run.item_text(self.case)
        if same_task and self.judgement == other.judgement and alike(first, second, item):
            return {}, {}
        tokens = sizes(first) != sizes(second)
        return self._observed(first, tokens), other._observed(second, tokens)

    def _observed(self, history: History, tokens: bool, coarse: bool = False) -> Observation:
        item, masks = self.run.item(self.run.item_text(self.case)), self.run.masks
        mask = coarsely_masked if coarse else masks.of_trial(item, history)
        seen = observe(self.judgement, item, history, mask)
        if not tokens:
            return seen
        bodies = (each.body for each in history.of(ModelRequest))
        return with_tokens(seen, bodies if coarse else map(masks.without_places, bodies))
