"""How sure a live run's figures are.

Repeats of one item are not independent, so the item is the unit of every interval and test.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist, fmean
from typing import Any

from arena.report.scorecard import BASELINE, several_wires, tokens_of
from arena.run.folder import TrialRecord

ALPHA = 0.05
NO_DIFFERENCE = "no detectable difference"
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True, slots=True)
class Comparison:
    """With `baseline`, on the items that both were judged on."""

    items: int
    better: int
    worse: int
    difference: float
    p_value: float
    """Of an exact two-sided sign test, adjusted for the number of comparisons by Holm's method."""

    @property
    def finding(self) -> str:
        if self.p_value >= ALPHA:
            return NO_DIFFERENCE
        return "better" if self.better > self.worse else "worse"


@dataclass(frozen=True, slots=True)
class Standing:
    """One entry over all arenas. Rates leave out trials that were `unsupported` or in `error`."""

    framework: str
    version: str
    profile: str
    wire: str
    """Empty unless the run asked for several."""
    items: int
    passed: int
    failed: int
    unsupported: int
    errors: int
    uncounted_replies: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    pass_hat_k: float | None
    tokens_per_solved: float | None
    cost_per_solved: float | None
    comparison: Comparison | None = None


@dataclass(slots=True)
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    outcomes: dict[tuple[str, str], list[bool]] = field(default_factory=lambda: defaultdict(list))
    cost: float | None = 0

    def add(self, line: TrialRecord) -> None:
        self.counts[line["verdict"]] += 1
        if line["verdict"] in ("pass", "fail"):
            self.outcomes[line["arena"], line["item"]].append(line["verdict"] == "pass")
            self.counts["tokens"] += tokens_of(line) + line.get("unstated_tokens", 0)
            self.counts["uncounted"] += line.get("uncounted_replies", 0)
            cost = line.get("cost")
            self.cost = None if cost is None or self.cost is None else self.cost + cost


def wilson(rate: float, size: int) -> tuple[float, float]:
    spread = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    centre, scale = rate + _Z**2 / (2 * size), 1 + _Z**2 / size
    return max(0, (centre - spread) / scale), min(1, (centre + spread) / scale)


def pass_hat(outcomes: Sequence[bool], k: int) -> float:
    """The chance that k tries, drawn from these, all pass."""
    return math.comb(sum(outcomes), k) / math.comb(len(outcomes), k)


def sign_test(better: int, worse: int) -> float:
    tail = sum(math.comb(better + worse, each) for each in range(min(better, worse) + 1))
    return min(1, 2 * tail / (1 << (better + worse)))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[index] = max(highest, min(1, p_values[index] * (len(p_values) - rank)))
    return adjusted


def standings(info: dict[str, Any], trials: Iterable[TrialRecord]) -> list[Standing]:
    tallies: dict[tuple[str, str, str, str], _Tally] = defaultdict(_Tally)
    for line in trials:
        wire = line["wire"] if several_wires(info) else ""
        tallies[line["framework"], line["version"], line["profile"], wire].add(line)
    baselines = {key[2:]: tally for key, tally in tallies.items() if key[0] == BASELINE}
    compared = {
        key: comparison
        for key, tally in tallies.items()
        if key[0] != BASELINE and (comparison := _compare(tally, baselines.get(key[2:], _Tally())))
    }
    adjusted = holm([comparison.p_value for comparison in compared.values()])
    for key, p_value in zip(list(compared), adjusted, strict=True):
        compared[key] = replace(compared[key], p_value=p_value)
    order = [(each["name"], each["version"]) for each in info["frameworks"]]
    return [
        _standing(key, tallies[key], info["plan"]["repeats"], compared.get(key))
        for key in sorted(tallies, key=lambda key: (key[2], order.index(key[:2]), key[3]))
    ]


def _compare(ours: _Tally, theirs: _Tally) -> Comparison | None:
    shared = ours.outcomes.keys() & theirs.outcomes.keys()
    gaps = [fmean(ours.outcomes[item]) - fmean(theirs.outcomes[item]) for item in shared]
    if not gaps:
        return None
    better, worse = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return Comparison(len(gaps), better, worse, fmean(gaps), sign_test(better, worse))


def _standing(
    key: tuple[str, str, str, str], tally: _Tally, repeats: int, comparison: Comparison | None
) -> Standing:
    counts, outcomes = tally.counts, list(tally.outcomes.values())
    rate = fmean(map(fmean, outcomes)) if outcomes else None
    whole = [pass_hat(each, repeats) for each in outcomes if len(each) >= repeats]
    solved = counts["pass"]
    return Standing(
        *key,
        items=len(outcomes),
        passed=solved,
        failed=counts["fail"],
        unsupported=counts["unsupported"],
        errors=counts["error"],
        uncounted_replies=counts["uncounted"],
        pass_rate=rate,
        interval=None if rate is None else wilson(rate, len(outcomes)),
        pass_hat_k=fmean(whole) if whole else None,
        tokens_per_solved=counts["tokens"] / solved if solved and not counts["uncounted"] else None,
        cost_per_solved=tally.cost / solved if solved and tally.cost is not None else None,
        comparison=comparison,
    )
