"""Pairs the trials of two snapshots, and finds what changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from arena.compare.coarse_masks import coarsened
from arena.compare.masks import without_folders, without_ids, without_times
from arena.compare.observation import ASPECTS, VARIES, Observation
from arena.compare.run_trials import Case, RunTrial, Who
from arena.compare.snapshot import Side, Snapshot
from arena.errors import UsageError
from arena.scenario.profiles import extent
from arena.subjects.entry import APP
from arena.subjects.pins import pinned_versions

ABSENT = "not run"
_JUDGED = {"pass", "fail", VARIES}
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
    judged: int
    """Pairs that are `pass` or `fail` on both sides."""
    errors: int
    """Pairs that are `error` on either."""
    unfinished: list[str]
    """A sentence for each run that is."""
    profiles: tuple[str, str] | None = None
    """A's and B's, where trials were paired across two."""

    @property
    def changed(self) -> bool:
        return any(each.changes for each in self.comparisons)


def compare(a: Snapshot, b: Snapshot) -> Difference:
    if a.coarse or b.coarse:
        a, b = (replace(each, coarse=True) if each.run else each for each in (a, b))
    for one, other in ((a, b), (b, a)):
        if one.run:
            one.run.masks.learn(other.run.masks.folders if other.run else other.folders)
    # Only where both are named: a job that ran the wrong profile by mistake must not turn green.
    across = (a.profile, b.profile) if a.profile and b.profile and a.profile != b.profile else None
    if across:
        a, b = (_relabelled(each, " -> ".join(across)) for each in (a, b))
    comparisons = []
    verdicts: Counter[frozenset[str]] = Counter()
    for before, after in _pairs(a, b):
        old = a.sides[before] if before else Side([], {})
        new = b.sides[after] if after else Side([], {})
        shared = old.trials.keys() & new.trials.keys()
        verdicts.update(frozenset((old.trials[c].verdict, new.trials[c].verdict)) for c in shared)
        # With no lock at all, a side's packages were not recorded.
        packages = changed_pins(old.lock, new.lock) if old.lock and new.lock else {}
        changes = [*_changes(old, new, a, b)]
        comparisons.append(Comparison(before, after, len(shared), changes, packages))
    notes = [*_notes(a, b, any(each.changes for each in comparisons))]
    if varying := sum(count for pair, count in verdicts.items() if VARIES in pair):
        notes.append(f"Marked as varying, so pass and fail count alike: {varying}.")
    # An application names its own wire and model, so a change there is its own.
    ours = (each for each in comparisons if each.after and each.after.framework != APP)
    if a.mode == b.mode == "mock" and not across and any(_moved(each.changes) for each in ours):
        notes.append(
            "The wire or the model's name is not the same on both sides. If Arena's defaults "
            "have moved, add `--like A` to the command that made B."
        )
    return Difference(
        comparisons,
        notes,
        judged=sum(count for pair, count in verdicts.items() if pair <= _JUDGED),
        errors=sum(count for pair, count in verdicts.items() if "error" in pair),
        unfinished=[
            f"{name} is unfinished: it holds {run.held} of {run.planned} trials."
            for name, run in (("A", a.run), ("B", b.run))
            if run and run.held < run.planned
        ],
        profiles=across,
    )


def profiles_to_pair(a: Snapshot, b: Snapshot) -> tuple[str, str] | None:
    """One of each side, under which they hold the same trial."""

    def held(snapshot: Snapshot, profile: str) -> set[tuple[str, Case]]:
        cases = ((who, case) for who, side in snapshot.sides.items() for case in side.trials)
        return {(w.framework, c._replace(profile="")) for w, c in cases if c.profile == profile}

    pairs = product(sorted(a.profiles, key=extent), sorted(b.profiles, key=extent))
    return next(((old, new) for old, new in pairs if held(a, old) & held(b, new)), None)


def _relabelled(snapshot: Snapshot, profile: str) -> Snapshot:
    sides = {
        who: Side(side.lock, {c._replace(profile=profile): t for c, t in side.trials.items()})
        for who, side in snapshot.sides.items()
    }
    return replace(snapshot, sides=sides)


def _moved(changes: list[Change]) -> bool:
    """Whether an item ran on another wire, or a request named another model."""
    gone, new = (
        {c.case._replace(wire="") for c in changes if getattr(c, side) == ABSENT}
        for side in ("after", "before")
    )
    lines = ({*c.before} ^ {*c.after} for c in changes if c.aspect == "parameters")
    return bool(gone & new) or any(line.startswith("model = ") for each in lines for line in each)


def _notes(a: Snapshot, b: Snapshot, changed: bool) -> Iterator[str]:
    for name, digest in a.arenas.items():
        if b.arenas.get(name, digest) != digest:
            yield f"The arena {name} is not the same on both sides, which may explain a change."
    if "live" in (a.mode, b.mode):
        yield "A live model answers differently each time, which shows here as change."
    if a.coarse or b.coarse:
        yield (
            "A snapshot has the older, coarser masks, so every date, path and id is hidden on "
            "both sides. Write it again from a run to compare them."
        )
    elif changed and any(each.run and not each.run.knows_folders for each in (a, b)):
        yield "A run did not record its folders, so its working folder may show as a change."


def changed_pins(old: list[str], new: list[str]) -> dict[str, tuple[str | None, str | None]]:
    before, after = pinned_versions(old), pinned_versions(new)
    both = {name: (before.get(name), after.get(name)) for name in sorted(before | after)}
    return {name: pair for name, pair in both.items() if pair[0] != pair[1]}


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


def _changes(old: Side, new: Side, a: Snapshot, b: Snapshot) -> Iterator[Change]:
    """Reads one pair at a time. Changes with equal texts share them."""
    kept: dict[Any, Any] = {}

    def shared(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        lines = [kept.setdefault(line, line) for line in value]
        return kept.setdefault(tuple(lines), lines)

    for case in sorted(old.trials.keys() | new.trials.keys()):
        first, second = old.trials.get(case), new.trials.get(case)
        before: Observation = {"verdict": first.verdict if first else ABSENT}
        after: Observation = {"verdict": second.verdict if second else ABSENT}
        if first and second and {first.verdict, second.verdict} <= _JUDGED:
            if isinstance(first, RunTrial) and isinstance(second, RunTrial):
                before, after = first.beside(second)
            else:
                before, after = first.observation(a.coarse), second.observation(b.coarse)
        for aspect in ASPECTS:
            if aspect not in before or aspect not in after:
                continue
            was, now = before[aspect], after[aspect]
            if _differs(aspect, was, now) and not _only_masked_differently(was, now, a, b):
                blamed = first if after["verdict"] in ("pass", ABSENT) else second
                reason = blamed.reason if blamed and aspect == "verdict" else ""
                yield Change(case, aspect, shared(was), shared(now), reason)


def _differs(aspect: str, old: Any, new: Any) -> bool:
    if aspect == "tokens":
        return bool(abs(new - old) > max(1, old * TOKEN_TOLERANCE))
    if aspect == "verdict" and VARIES in (old, new):
        return not {old, new} <= _JUDGED
    return bool(old != new)


def _only_masked_differently(old: Any, new: Any, a: Snapshot, b: Snapshot) -> bool:
    """A fixed text may happen to name one run's day or folder, and is masked on that side alone."""
    if not isinstance(old, list):
        return False
    removed, added = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if not removed or removed.total() != added.total():
        return False
    # One run may have evidence that an id is fixed, where the other has none.
    ids = len({"".join(lines.elements()).count("<id>") for lines in (removed, added)}) > 1

    def levelled(line: str, other: Snapshot) -> str:
        if a.coarse != b.coarse:
            return coarsened(line)
        line = without_times(without_folders(line, other.folders, {}), other.times)
        return without_ids(line) if ids else line

    before = sorted(levelled(line, b) for line in removed.elements())
    return before == sorted(levelled(line, a) for line in added.elements())
