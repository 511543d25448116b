"""A run's trials, summed for each framework and arena."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from arena.judge.invariants.ending import UNCHALLENGED
from arena.run import yardsticks
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter
from arena.run.yardsticks import BASELINE as BASELINE

T = TypeVar("T")
K = TypeVar("K")

MOCK_PRICE = {"input": 0.15, "cached_input": 0.075, "output": 0.60}
"""US dollars for a million tokens: the same on every wire and in every release, to compare by."""
_SUMS = ("model_calls", "request_bytes", "prompt_tokens", "completion_tokens", "cached_tokens")


@dataclass(frozen=True, slots=True)
class Row:
    """Costs are means over the trials that ran. A ratio covers what both passed on one wire."""

    arena: str
    framework: str
    version: str
    profile: str
    wire: str
    """Wires joined by `+`, where items fix their own."""
    stream: bool
    passed: int
    failed: int
    unsupported: int
    errors: int
    silently_wrong: int
    model_calls: float | None
    model_calls_ratio: float | None
    request_bytes: float | None
    request_bytes_ratio: float | None
    tokens: float | None
    tokens_ratio: float | None
    cost_per_1000: float | None
    latency_median_ms: float | None
    latency_p95_ms: float | None
    overhead_median_ms: float | None
    startup_ms: float | None
    stopped: int
    """Of those passed, the ones that stopped at the fault and did not recover."""
    varies: int
    """Trials, passed or failed, whose verdict turns on a race inside the subject."""
    own_lines: int
    """Of those passed, the ones that rest on lines of the adapter's own."""
    unchallenged: int
    """Of those passed, the ones in which the item's oddity could not be sent."""

    @property
    def trials(self) -> int:
        return self.passed + self.failed + self.unsupported + self.errors


class _Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.wires: Counter[str] = Counter()
        self.live_costs: list[float | None] = []
        self.latency = {True: array("f"), False: array("f")}
        self.overhead = {True: array("f"), False: array("f")}
        self.passes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """For each item and wire, how many there were and their sums."""

    def add(self, line: TrialRecord) -> None:
        self.counts[line["verdict"]] += 1
        self.counts["silently_wrong"] += line["silently_wrong"]
        self.counts["stopped"] += passed_by_stopping(line)
        self.counts["varies"] += varies(line)
        self.counts["unchallenged"] += passed_unchallenged(line)
        self.counts["own_lines"] += rests_on_adapter(line)
        self.counts["streamed"] += line["stream"]
        self.wires[line["wire"]] += 1
        if line["verdict"] not in ("pass", "fail"):
            return
        if "cost" in line:
            self.live_costs.append(line["cost"])
        used = {name: line[name] for name in _SUMS} | {"tokens": tokens_of(line)}
        self.counts.update(used)
        self.latency[line["warm"]].append(line["latency_ms"])
        self.overhead[line["warm"]].append(line["overhead_ms"])
        if line["verdict"] == "pass":
            self.add_pass(line)

    def add_pass(self, line: TrialRecord) -> None:
        used = {name: line[name] for name in ("model_calls", "request_bytes")}
        self.passes[line["item"], line["wire"]].update(used, tokens=tokens_of(line), trials=1)

    def ratio(self, other: "_Tally", name: str) -> float | None:
        shared = self.passes.keys() & other.passes.keys()
        ours, theirs = (
            sum(tally.passes[item][name] / tally.passes[item]["trials"] for item in shared)
            for tally in (self, other)
        )
        return round(ours / theirs, 3) if theirs else None


def scorecard(info: dict[str, Any], trials: Iterable[TrialRecord]) -> list[Row]:
    tallies: dict[tuple[str, str, str, str, str], _Tally] = defaultdict(_Tally)
    baselines: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for line in yardsticks.stored(info):
        baselines[line["arena"], line["profile"]].add_pass(line)
    for line in trials:
        if line["framework"] == BASELINE and line["verdict"] == "pass":
            baselines[line["arena"], line["profile"]].add_pass(line)
        wire = line["wire"] if several_wires(info) else ""
        tallies[line["arena"], line["framework"], line["version"], line["profile"], wire].add(line)
    arenas = [arena["name"] for arena in info["arenas"]]
    entries = {(each["name"], each["version"]): each for each in info["frameworks"]}
    order = list(entries)
    return [
        _row(key, tallies[key], baselines[key[0], key[3]], entries[key[1:3]], price(info))
        for key in sorted(
            tallies, key=lambda k: (arenas.index(k[0]), k[3], order.index(k[1:3]), k[4])
        )
    ]


def several_wires(info: dict[str, Any]) -> bool:
    """Whether each wire gets rows of its own."""
    return len(info["plan"]["wires"]) > 1


def grouped(things: Iterable[T], key: Callable[[T], K]) -> defaultdict[K, list[T]]:
    groups: defaultdict[K, list[T]] = defaultdict(list)
    for each in things:
        groups[key(each)].append(each)
    return groups


def tokens_of(used: Mapping[str, int]) -> int:
    return used["prompt_tokens"] + used["completion_tokens"]


def passed_by_stopping(line: TrialRecord) -> bool:
    return line["verdict"] == "pass" and line["answer"] is None


def passed_unchallenged(line: TrialRecord) -> bool:
    return (line["verdict"], line["outcome"]) == ("pass", UNCHALLENGED)


def price(info: dict[str, Any]) -> dict[str, float] | None:
    return MOCK_PRICE if info["mode"] == "mock" else info.get("price")


def price_in_words(prices: Mapping[str, float]) -> str:
    sides = (f"${prices[side]:.4f}".removesuffix("00") for side in ("input", "output"))
    return "{} in, {} out per million tokens".format(*sides)


def micro_dollars(used: Mapping[str, int], prices: Mapping[str, float]) -> float:
    """Cached tokens are a part of the prompt's, and are priced once."""
    fresh = used["prompt_tokens"] - used["cached_tokens"]
    cached = used["cached_tokens"] * prices["cached_input"]
    return fresh * prices["input"] + cached + used["completion_tokens"] * prices["output"]


def percentile(values: Iterable[float], share: float) -> float | None:
    """By nearest rank."""
    ordered = sorted(values)
    return round(ordered[max(0, math.ceil(share * len(ordered)) - 1)], 1) if ordered else None


def _row(
    key: tuple[str, str, str, str, str],
    tally: _Tally,
    baseline: _Tally,
    entry: dict[str, Any],
    prices: dict[str, float] | None,
) -> Row:
    counts = tally.counts
    ran = counts["pass"] + counts["fail"]

    def mean(total: float) -> float | None:
        return round(total / ran, 4) if ran else None

    cost = mean(micro_dollars(counts, prices) / 1000) if prices else None
    if tally.live_costs:
        known = [each for each in tally.live_costs if each is not None]
        cost = mean(sum(known) * 1000) if len(known) == ran else None
    # A process's first trial pays for late imports, so it counts only where there is no other.
    latency = tally.latency[True] or tally.latency[False]
    return Row(
        *key[:4],
        wire="+".join(sorted(tally.wires)),
        stream=counts["streamed"] == tally.wires.total(),
        passed=counts["pass"],
        failed=counts["fail"],
        unsupported=counts["unsupported"],
        errors=counts["error"],
        silently_wrong=counts["silently_wrong"],
        model_calls=mean(counts["model_calls"]),
        model_calls_ratio=tally.ratio(baseline, "model_calls"),
        request_bytes=mean(counts["request_bytes"]),
        request_bytes_ratio=tally.ratio(baseline, "request_bytes"),
        tokens=mean(counts["tokens"]),
        tokens_ratio=tally.ratio(baseline, "tokens"),
        cost_per_1000=cost,
        latency_median_ms=percentile(latency, 0.5),
        latency_p95_ms=percentile(latency, 0.95),
        overhead_median_ms=percentile(tally.overhead[True] or tally.overhead[False], 0.5),
        startup_ms=entry.get("startup_ms"),
        stopped=counts["stopped"],
        varies=counts["varies"],
        own_lines=counts["own_lines"],
        unchallenged=counts["unchallenged"],
    )
