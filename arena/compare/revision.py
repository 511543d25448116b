"""The entries of an expected.json, brought into line with trials."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations
from typing import Any

from arena import records
from arena.compare.coarse_masks import coarsely_masked
from arena.run.expectations import RESTARTED, matches, unexcused
from arena.run.folder import TrialRecord
from arena.scenario.profiles import PROFILES
from arena.subjects.manifest import Expectation

UNCONFIRMED = "Unconfirmed: "
Written = dict[str, Any]
"""An entry as it stands in the file, so that one that is kept keeps its form."""

_WAYS = ("profile", "wire", "stream")
_LONGEST_REASON = 300


@dataclass(frozen=True, slots=True)
class Revision:
    entries: list[Written]
    notes: list[str]


def revise(
    entries: Sequence[Written],
    trials: Iterable[TrialRecord],
    whole: Mapping[str, set[str]],
    wires: Sequence[str] = (),
    fixed: Container[tuple[str, str]] = (),
) -> Revision:
    """`whole` has the item ids of each arena that was run with none left out. `wires` are those
    that the framework speaks, and `fixed` the arenas and ids of items that name their own."""
    lines = [line for line in trials if line["verdict"] != "error" and not _foretold(line)]
    lines = [line for line in lines if line["profile"] in PROFILES]
    reviser = _Reviser(lines, whole, wires, fixed)
    revised = [kept for entry in entries for kept in reviser.revise(entry)]
    return Revision([*revised, *reviser.additions()], reviser.notes)


class _Reviser:
    def __init__(
        self,
        lines: list[TrialRecord],
        whole: Mapping[str, set[str]],
        wires: Sequence[str],
        fixed: Container[tuple[str, str]],
    ) -> None:
        self.wires, self.fixed = wires, fixed
        self.whole, self.lines, self.unclaimed = whole, lines, lines
        self.notes: list[str] = []
        self.by_item: dict[tuple[str, str], list[TrialRecord]] = defaultdict(list)
        for line in lines:
            self.by_item[line["arena"], line["item"]].append(line)

    def revise(self, entry: Written) -> list[Written]:
        patterns = _patterns(entry)
        kept: list[str] = []
        narrowed: list[Written] = []
        for pattern in patterns:
            part = entry | {"item": pattern}
            if self._is_stale(part):
                narrowed += self._remains(part)
            else:
                kept.append(pattern)
        intact = [entry if kept == patterns else entry | {"item": kept}] if kept else []
        revised = _merged([*intact, *narrowed]) if narrowed else intact
        revised = [named for each in revised for named in self._named(each)]
        for each in map(_parsed, revised):  # The first entry that matches a trial decides it.
            self.unclaimed = [line for line in self.unclaimed if not matches(each, line)]
        return revised

    def additions(self) -> list[Written]:
        added = []
        reasons: dict[tuple[Any, ...], str] = {}
        for line in sorted(self.unclaimed, key=_order):
            if line["verdict"] != "pass":
                entry = {"arena": line["arena"], "item": line["item"], **self._scope(line)}
                entry |= {} if line["verdict"] == "fail" else {"verdict": line["verdict"]}
                entry |= _findings(self._covered(entry | {"reason": ""}))
                reason = UNCONFIRMED + coarsely_masked(line["reason"])[:_LONGEST_REASON]
                added.append(entry | {"reason": reasons.setdefault(tuple(entry.items()), reason)})
        return _merged(added)

    def _named(self, entry: Written) -> list[Written]:
        """An entry with no `finding` gains those of its trials, once all of them have been seen."""
        if "finding" in entry or entry["arena"] not in self.whole:
            return [entry]
        parts = [entry | {"item": pattern} for pattern in _patterns(entry)]
        named = [_findings(self._covered(part)) for part in parts]
        if all(each == named[0] for each in named):
            return [_reason_last(entry | named[0])]
        return _merged([_reason_last(part | each) for part, each in zip(parts, named, strict=True)])

    def _is_stale(self, part: Written) -> bool:
        known, arena, pattern = _parsed(part), part["arena"], part["item"]
        if arena in self.whole and not any(
            each == pattern or fnmatchcase(each, pattern) for each in self.whole[arena]
        ):
            return True
        covered = self._covered(part)
        if all(_holds(known, line) for line in covered):
            return False
        if arena in self.whole or (arena, pattern) in self.by_item:
            return True
        self.notes.append(
            f"{arena}/{pattern} no longer holds everywhere, but may cover trials that were not "
            "run; refresh with the whole arena, or edit it"
        )
        return False

    def _remains(self, part: Written) -> Iterator[Written]:
        """What still holds of a stale entry, and what the trials say nothing about."""
        known, covered = _parsed(part), self._covered(part)
        for line in sorted(covered, key=_order):
            if line["verdict"] == known.verdict and _holds(known, line):
                yield part | {"item": line["item"]} | self._scope(line)
        ran = {line["profile"] for line in covered}
        claimed = {line["profile"] for line in self.lines if matches(known, line)}
        for profile in PROFILES:
            if ran and profile not in claimed and fnmatchcase(profile, known.profile):
                yield part | {"profile": profile}
        unrun = [
            wire
            for wire in self.wires
            if all(line["wire"] != wire for line in covered)
            and any(fnmatchcase(wire, each) for each in known.wires)
        ]
        # An item that fixes its wire has no trials on the others.
        if unrun and any((line["arena"], line["item"]) not in self.fixed for line in covered):
            yield part | {"wire": unrun if len(unrun) > 1 else unrun[0]}

    def _covered(self, part: Written) -> list[TrialRecord]:
        known = _parsed(part)
        return [line for line in self.unclaimed if matches(known, line)]

    def _scope(self, line: TrialRecord) -> Written:
        """The fewest fields that part this trial from those of its item that ended otherwise."""
        siblings = self.by_item[line["arena"], line["item"]]
        others = [each for each in siblings if each["verdict"] != line["verdict"]]
        every_profile = {each["profile"] for each in siblings} >= set(PROFILES)
        for size in range(len(_WAYS) + 1):
            for ways in combinations(_WAYS, size):
                parted = all(any(other[way] != line[way] for way in ways) for other in others)
                if parted and (every_profile or "profile" in ways):
                    return {way: line[way] for way in ways}
        return {way: line[way] for way in _WAYS} | {"varies": True}


def _merged(entries: list[Written]) -> list[Written]:
    """Entries that differ only in their items become one."""
    groups: dict[str, tuple[Written, dict[str, None]]] = {}
    for entry in entries:
        rest = repr(sorted(pair for pair in entry.items() if pair[0] != "item"))
        groups.setdefault(rest, (entry, {}))[1].update(dict.fromkeys(_patterns(entry)))
    return [
        entry | {"item": list(items) if len(items) > 1 else next(iter(items))}
        for entry, items in groups.values()
    ]


def _patterns(entry: Written) -> list[str]:
    return [entry["item"]] if isinstance(entry["item"], str) else list(entry["item"])


def _foretold(line: TrialRecord) -> bool:
    """The manifest explains it, so it needs no entry. Where nothing ran, no time passed."""
    if line.get("expected", {}).get("reason") == RESTARTED:
        return True
    return bool(line["verdict"] == "unsupported" and not line["latency_ms"])


def _holds(known: Expectation, line: TrialRecord) -> bool:
    if line["verdict"] == "pass" and known.varies:
        return True
    return line["verdict"] == known.verdict and not (known.codes and unexcused(line, known.codes))


def _findings(lines: Iterable[TrialRecord]) -> Written:
    codes = sorted({each["code"] for line in lines for each in line.get("findings", ())})
    return {"finding": codes if len(codes) > 1 else codes[0]} if codes else {}


def _reason_last(entry: Written) -> Written:
    return dict(sorted(entry.items(), key=lambda pair: pair[0] == "reason"))


def _order(line: TrialRecord) -> list[Any]:
    return [line[name] for name in ("arena", "item", *_WAYS, "repeat")]


def _parsed(entry: Written) -> Expectation:
    return records.build(Expectation, entry, "expected.json")
