"""Draws scenarios: toward combinations and states not yet seen, and away from known causes."""

import random
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import combinations

from arena.explore.ingredients import (
    INGREDIENTS,
    SETTINGS,
    Scenario,
    by_slot,
    clashes,
    in_order,
    unmet,
)

CHANCES = {
    "tool": 0.75,
    "gate": 0.6,
    "other": 0.55,
    "upset": 0.4,
    "kin": 0.15,
    "other-gate": 0.15,
    "delivery": 0.15,
    "turn": 0.2,
    "storage": 0.15,
    "place": 0.25,
    "setback": 0.2,
    "argument": 0.3,
    "result": 0.2,
    "body": 0.12,
    "id": 0.08,
    "aside": 0.15,
    "sequel": 0.08,
    "quirk": 0.1,
    "output": 0.1,
    "caller": 0.1,
    "thought": 0.08,
    "route": 0.06,
    "deploy": 0.03,
    "wire": 0.6,
    "streaming": 0.3,
    "profile": 0.4,
}
"""That a slot is filled. Nearly every fault found so far needs an effect, a pause or a kill."""
MOST_INGREDIENTS = 7
"""Beside the settings."""
_VALUE_SLOTS = ("argument", "result", "quirk")
"""Of these, each member is tried in turn, and all count as one in a combination."""
_CANDIDATES, _ATTEMPTS = 6, 20
_FROM_A_NEW_STATE, _DESPITE_A_CAUSE = 0.25, 0.03
_KEPT_FOR_THEIR_STATES = 64


class Drawer:
    def __init__(
        self,
        seed: str,
        playable: Callable[[Scenario], Scenario | None],
        fixed: list[list[str]],
    ) -> None:
        """`playable` gives a scenario as the subject would play it, if it can. Every scenario
        holds one name of each list in `fixed`."""
        self._random, self._playable, self._fixed = random.Random(seed), playable, fixed
        self._offered, self._used = list(INGREDIENTS), Counter[str]()
        self._offered = [name for name in INGREDIENTS if self._is_supported(name)]
        self._members = {
            slot: [name for name in self._offered if INGREDIENTS[name].slot == slot]
            for slot in CHANCES
        }
        kinds = list(dict.fromkeys(map(_kind, self._offered)))
        self._numbers = {kind: number for number, kind in enumerate(kinds)}
        self._triples = bytearray(len(kinds) ** 3)
        self.pairs: set[tuple[str, str]] = set()
        self._wanted_pairs = list(combinations(kinds, 2))
        self._random.shuffle(self._wanted_pairs)
        self.states: set[Hashable] = set()
        self._promising: deque[Scenario] = deque(maxlen=_KEPT_FOR_THEIR_STATES)

    @property
    def triples(self) -> int:
        return self._triples.count(1)

    def draw(self, is_spent: Callable[[Scenario], bool]) -> Scenario:
        """`is_spent` says whether one would only show a cause that is known."""
        last_resort = None
        for _ in range(_ATTEMPTS):
            start, heeds = self._start(), self._random.random() > _DESPITE_A_CAUSE
            candidates = filter(None, (self._grown(start) for _ in range(_CANDIDATES)))
            for candidate in sorted(candidates, key=self._novelty, reverse=True):
                if not (heeds and is_spent(candidate)):
                    if (scenario := self._playable(candidate)) is not None:
                        return self._taken(scenario)
                elif last_resort is None:
                    last_resort = self._playable(candidate)
        return self._taken(last_resort or self.plainest())

    def plainest(self) -> Scenario:
        return self._playable(frozenset(names[0] for names in self._fixed)) or frozenset()

    def note_states(self, scenario: Scenario, states: set[Hashable]) -> None:
        if not states <= self.states:
            self.states |= states
            self._promising.append(scenario)

    def _start(self) -> Scenario:
        """What the next scenario is grown from."""
        if self._promising and self._random.random() < _FROM_A_NEW_STATE:
            kept = in_order(self._random.choice(self._promising) - SETTINGS)
            return frozenset(self._random.sample(kept, max(0, min(4, len(kept) - 1))))
        while self._wanted_pairs:
            pair = self._wanted_pairs.pop()
            if pair not in self.pairs:
                start = frozenset(self._member(kind) if kind in CHANCES else kind for kind in pair)
                if not clashes(start):
                    return start
        return frozenset()

    def _grown(self, start: Scenario) -> Scenario | None:
        if (scenario := self._completed(start)) is None:
            return None
        slots = [slot for slot, chance in CHANCES.items() if self._random.random() < chance]
        for slot in self._random.sample(slots, len(slots)):
            if self._members[slot] and slot not in by_slot(scenario):
                larger = self._completed(scenario | {self._member(slot)})
                if larger is not None and len(larger - SETTINGS) <= MOST_INGREDIENTS:
                    scenario = larger
        return scenario

    def _member(self, slot: str) -> str:
        members = self._members[slot]
        if slot in _VALUE_SLOTS:
            return min(self._random.choices(members, k=3), key=self._used.__getitem__)
        return self._random.choice(members)

    def _completed(self, scenario: Scenario) -> Scenario | None:
        """With what its ingredients need, if that goes together."""
        while not clashes(scenario):
            fixed = (set(names) for names in self._fixed if scenario.isdisjoint(names))
            need = next((need for _, need in unmet(scenario)), None) or next(fixed, None)
            if need is None:
                return scenario
            fitting = [n for n in self._offered if n in need or INGREDIENTS[n].slot in need]
            if not fitting:
                break
            scenario |= {self._random.choice(fitting)}
        return None

    def _is_supported(self, name: str) -> bool:
        """Under any setting, since some features have only one profile or wire."""
        starts = ({name, *setting} for setting in ([], *([each] for each in in_order(SETTINGS))))
        completed = (self._completed(frozenset(start)) for start in starts for _ in range(2))
        return any(each is not None and self._playable(each) is not None for each in completed)

    def _novelty(self, scenario: Scenario) -> float:
        """For its size, so that a scenario is not the better for being large."""
        pairs = sum(pair not in self.pairs for pair in combinations(self._kinds(scenario), 2))
        triples = sum(not self._triples[place] for place in self._places(scenario))
        return (4 * pairs + triples) / (1 + len(scenario)) ** 2

    def _taken(self, scenario: Scenario) -> Scenario:
        self._used.update(scenario)
        self.pairs.update(combinations(self._kinds(scenario), 2))
        for place in self._places(scenario):
            self._triples[place] = 1
        return scenario

    def _kinds(self, scenario: Scenario) -> list[str]:
        return [kind for kind in map(_kind, in_order(scenario)) if kind in self._numbers]

    def _places(self, scenario: Scenario) -> Iterator[int]:
        size, numbers = len(self._numbers), map(self._numbers.__getitem__, self._kinds(scenario))
        return ((a * size + b) * size + c for a, b, c in combinations(numbers, 3))


def _kind(name: str) -> str:
    slot = INGREDIENTS[name].slot
    return slot if slot in _VALUE_SLOTS else name
