"""A run's trials by what pairs them, each read from the folder only when it is asked for."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from arena.compare.circumstances import circumstances_of, recurring_ids
from arena.compare.coarse_masks import coarsely_masked
from arena.compare.lean_history import lean_history
from arena.compare.likeness import alike, sizes
from arena.compare.masks import Masks
from arena.compare.observation import Judgement, Observation, judgement_of, observe, with_tokens
from arena.errors import UsageError
from arena.history.events import ModelRequest
from arena.history.record import History
from arena.run.folder import ITEMS, RunFolder
from arena.scenario.items import Item
from arena.scenario.written import read_item

_SAMPLED = 4
"""Trials of each arena, in which to look for an agent's fixed ids."""


class Case(NamedTuple):
    """What pairs a trial with its counterpart under another version."""

    arena: str
    item: str
    profile: str
    wire: str
    stream: bool
    repeat: int

    def __str__(self) -> str:
        ways = [self.profile, self.wire, *["streamed"] * self.stream]
        ways += [f"repeat {self.repeat}"] * (self.repeat > 1)
        return f"{self.arena}/{self.item} ({', '.join(ways)})"


class _Entry(NamedTuple):
    judgement: Judgement
    reason: str
    history: list[int] | None
    framework: str


class RunReader:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.planned = folder, folder.info["plan"]["trials"]
        self._index: dict[tuple[str, str], dict[Case, _Entry]] = defaultdict(dict)
        cases: dict[Case, Case] = {}
        judgements: dict[Judgement, Judgement] = {}
        busy_ms = 0
        for line in folder.trials():
            case, judged = Case(*(line[name] for name in Case._fields)), judgement_of(line)
            self._index[line["framework"], line["version"]][cases.setdefault(case, case)] = _Entry(
                judgements.setdefault(judged, judged),
                sys.intern(line["reason"]),
                line.get("history"),
                sys.intern(line["framework"]),
            )
            busy_ms += line.get("latency_ms") or 0
        # Most items are never built, since most pairs are plainly alike.
        self._items = {key: json.dumps(item) for key, item in folder.plain_items()}
        self._built = lru_cache(maxsize=1024)(self._build)
        self.held = sum(map(len, self._index.values()))
        circumstances = circumstances_of(folder, busy_ms / 1000)
        circumstances.literals |= recurring_ids(self._of_agent())
        self.masks, self.knows_folders = Masks(circumstances), bool(circumstances.folders)

    def trials(self, who: tuple[str, str]) -> "RunTrials":
        return RunTrials(self, self._index[who])

    def item(self, case: Case) -> Item:
        return self._built(self.item_text(case))

    def item_text(self, case: Case) -> str:
        try:
            return self._items[case.arena, case.item]
        except KeyError:
            place = self.folder.path / ITEMS
            raise UsageError(f"{place}: lacks the item {case.item!r}; restore the file") from None

    def _build(self, text: str) -> Item:
        return read_item(json.loads(text), str(self.folder.path / ITEMS))

    def history(self, case: Case, entry: _Entry) -> History:
        line = {"framework": entry.framework, "arena": case.arena, "item": case.item}
        return self.folder.history(line | {"history": entry.history}, lean_history)

    def _of_agent(self) -> Iterator[History]:
        entries = self._index.get(("agent", ""), {})
        ran = sorted(case for case, entry in entries.items() if entry.judgement.was_judged)
        for _, cases in groupby(ran, key=lambda case: case.arena):
            yield from (self.history(case, entries[case]) for case in islice(cases, _SAMPLED))


@dataclass(frozen=True, eq=False)
class RunTrials(Mapping[Case, Observation]):
    _run: RunReader
    _entries: dict[Case, _Entry]
    _coarse: bool = False

    def __getitem__(self, case: Case) -> Observation:
        entry = self._entries[case]
        if not entry.judgement.was_judged:
            return {"verdict": entry.judgement.verdict}
        history = self._run.history(case, entry)
        return with_tokens(self._observed(case, history), self._bodies(history))

    def beside(self, other: "RunTrials", case: Case) -> tuple[Observation, Observation]:
        """Of a trial that both judged, leaving out what is plainly the same."""
        ours, theirs = self._entries[case], other._entries[case]
        first, second = self._run.history(case, ours), other._run.history(case, theirs)
        item = self._run.item_text(case)
        same_task = item == other._run.item_text(case)
        if same_task and ours.judgement == theirs.judgement and alike(first, second, item):
            return {}, {}
        before, after = self._observed(case, first), other._observed(case, second)
        if sizes(first) == sizes(second):
            return before, after
        return with_tokens(before, self._bodies(first)), with_tokens(after, other._bodies(second))

    def _observed(self, case: Case, history: History) -> Observation:
        item = self._run.item(case)
        mask = coarsely_masked if self._coarse else self._run.masks.of_trial(item, history)
        return observe(self._entries[case].judgement, item, history, mask)

    def _bodies(self, history: History) -> Iterator[str]:
        bodies = (each.body for each in history.of(ModelRequest))
        return bodies if self._coarse else map(self._run.masks.without_places, bodies)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def coarsely(self) -> "RunTrials":
        return replace(self, _coarse=True)

    def verdicts(self) -> dict[Case, str]:
        return {case: entry.judgement.verdict for case, entry in self._entries.items()}

    def reasons(self) -> dict[Case, str]:
        return {case: entry.reason for case, entry in self._entries.items() if entry.reason}
