"""Pairs the trials of two snapshots, and finds what changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from arena.compare.observation import ASPECTS, VARIES, Observation
from arena.compare.snapshot import Case, Side, Snapshot, Who
from arena.errors import UsageError

ABSENT = "not run"
TOKEN_TOLERANCE = 0.01
"""An id that no mask knows may be longer one time than another."""


@dataclass(frozen=True, slots=True)
class Change:
    case: Case
    aspect: str
    before: Any
    after: Any
    reason: str = ""
    """For a verdict: why the side that did not pass did not."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """Of one framework. A side is None where only the other holds it."""

    before: Who | None
    after: Who | None
    paired: int
    changes: list[Change]
    packages: dict[str, tuple[str | None, str | None]]
    """Those whose pins differ. They explain a change, and are not one."""


@dataclass(frozen=True, slots=True)
class Difference:
    comparisons: list[Comparison]
    notes: list[str]

    @property
    def changed(self) -> bool:
        return any(each.changes for each in self.comparisons)


def compare(a: Snapshot, b: Snapshot) -> Difference:
    comparisons, errors, varying = [], 0, 0
    for before, after in _pairs(a, b):
        old = a.sides[before] if before else Side([])
        new = b.sides[after] if after else Side([])
        shared = old.trials.keys() & new.trials.keys()
        verdicts = [{old.trials[case]["verdict"], new.trials[case]["verdict"]} for case in shared]
        errors += verdicts.count({"error"})
        varying += sum(VARIES in each for each in verdicts)
        packages = changed_pins(old.lock, new.lock) if before and after else {}
        comparisons.append(Comparison(before, after, len(shared), [*_changes(old, new)], packages))
    notes = [
        f"The arena {name} is not the same on both sides, which may explain a change."
        for name, digest in a.arenas.items()
        if b.arenas.get(name, digest) != digest
    ]
    if "live" in (a.mode, b.mode):
        notes.append("A live model answers differently each time, which shows here as change.")
    if errors:
        notes.append(f"Errors on both sides, so not compared: {errors}.")
    if varying:
        notes.append(f"Marked as varying, so pass and fail count alike: {varying}.")
    return Difference(comparisons, notes)


def changed_pins(old: list[str], new: list[str]) -> dict[str, tuple[str | None, str | None]]:
    before, after = _pins(old), _pins(new)
    both = {name: (before.get(name), after.get(name)) for name in sorted(before | after)}
    return {name: pair for name, pair in both.items() if pair[0] != pair[1]}


def _pins(lock: list[str]) -> dict[str, str]:
    pins: dict[str, str] = {}
    for line in lock:
        if match := re.match(r"([\w.-]+)(?:\[.*?\])?==([^\s;]+)", line):
            # A package may be pinned once for each range of Pythons.
            pins[match[1]] = f"{pins[match[1]]}/{match[2]}" if match[1] in pins else match[2]
    return pins


def _pairs(a: Snapshot, b: Snapshot) -> Iterator[tuple[Who | None, Who | None]]:
    nobody: list[Who | None] = [None]
    for name in dict.fromkeys(who.framework for who in (*a.sides, *b.sides)):
        old, new = ([who for who in each.sides if who.framework == name] for each in (a, b))
        if len(old) <= 1 or len(new) <= 1:
            yield from product(old or nobody, new or nobody)
            continue
        left, right = [w for w in old if w not in new], [w for w in new if w not in old]
        if len(left) != len(right) or len(left) > 1:
            raise UsageError(
                f"both sides hold several versions of {name}; choose one of each, as in "
                f"A@{old[0].version} B@{new[-1].version}"
            )
        yield from ((who, who) for who in old if who in new)
        yield from zip(left, right, strict=True)


def _changes(old: Side, new: Side) -> Iterator[Change]:
    absent: Observation = {"verdict": ABSENT}
    for case in sorted(old.trials.keys() | new.trials.keys()):
        before, after = old.trials.get(case, absent), new.trials.get(case, absent)
        for aspect in ASPECTS:
            if aspect in before and aspect in after and _differs(aspect, before, after):
                blamed = old if after["verdict"] in ("pass", ABSENT) else new
                reason = blamed.reasons.get(case, "") if aspect == "verdict" else ""
                yield Change(case, aspect, before[aspect], after[aspect], reason)


def _differs(aspect: str, before: Observation, after: Observation) -> bool:
    old, new = before[aspect], after[aspect]
    if aspect == "tokens":
        return bool(abs(new - old) > max(1, old * TOKEN_TOLERANCE))
    if aspect == "verdict" and VARIES in (old, new):
        return not {old, new} <= {VARIES, "pass", "fail"}
    return bool(old != new)
