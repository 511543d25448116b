"""Whether a framework keeps a promise put in plain words. Every page that shows one asks here."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from arena import records
from arena.judge.findings import MISLEADING
from arena.judge.invariants import usage
from arena.judge.verdict import codes
from arena.load.arenas import bundled_arenas, load_arena
from arena.load.files import read_toml
from arena.report.scorecard import Row
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter
from arena.scenario.items import EXTENDED

Status = Literal["met", "failed", "unsupported", "not measured"]
ItemKey = tuple[str, str]
"""An arena's name, and an item's id."""


@dataclass(frozen=True, slots=True)
class Guarantee:
    """guarantees.toml says what the fields mean."""

    id: str
    label: str
    every: bool = False
    broken_by: tuple[str, ...] = ()
    tolerates: tuple[str, ...] = ()
    silent: bool = False
    tokens: float | None = None

    def minds(self, code: str) -> bool:
        if self.broken_by:
            return code in self.broken_by
        if self.silent:
            return code not in codes() or codes()[code].harm in MISLEADING
        return bears_on_item(code) and code not in self.tolerates


@dataclass(frozen=True, slots=True)
class Assessment:
    status: Status
    why: str
    evidence: TrialRecord | None = None
    by_the_adapter: bool = False


def bears_on_item(code: str) -> bool:
    """Wrong usage can come up on any item, and says nothing of what the item is about."""
    return code != usage.WRONG.name


@cache
def guarantees() -> list[Guarantee]:
    path = Path(__file__).with_suffix(".toml")
    return [records.build(Guarantee, each, str(path)) for each in read_toml(path)["guarantee"]]


def items_of(guarantee: Guarantee) -> frozenset[ItemKey]:
    return frozenset(key for key, tags in _bundled_tags().items() if guarantee.id in tags)


def assess(guarantee: Guarantee, lines: list[TrialRecord], rows: list[Row]) -> Assessment:
    """`lines` and `rows` are those of one framework under one profile."""
    owed = items_of(guarantee)
    lines = [line for line in lines if (line["arena"], line["item"]) in owed]
    if any("upgrade_from" in line for line in lines):  # A stop would pass for anything there.
        return Assessment("not measured", "these trials ran on two releases")
    found = None if guarantee.tokens else _breach(guarantee, lines)
    owed = frozenset(key for key in owed if EXTENDED not in _bundled_tags()[key])
    return found or _gap(owed, lines) or _cost(guarantee, rows) or _support(guarantee, lines)


def _breach(guarantee: Guarantee, lines: list[TrialRecord]) -> Assessment | None:
    ran = [line for line in lines if line["verdict"] in ("pass", "fail")]
    if harmed := [(line, text) for line in ran if (text := _harm(guarantee, line))]:
        line, text = harmed[0]
        return Assessment("failed", f"{len(harmed)} of {len(ran)} trials; {text}", line)
    for line in ran:
        known = line.get("expected", {})
        possible = known.get("finding", ())
        if known.get("varies") and (not possible or any(map(guarantee.minds, possible))):
            return Assessment("failed", f"a race that it won this time: {known['reason']}", line)
    return None


def _harm(guarantee: Guarantee, line: TrialRecord) -> str | None:
    if guarantee.silent and not line["silently_wrong"]:
        return None
    found = line.get("findings", ())
    return next((each["text"] for each in found if guarantee.minds(each["code"])), None)


def _gap(owed: frozenset[ItemKey], lines: list[TrialRecord]) -> Assessment | None:
    """Seeing no harm is no guarantee where something went unseen."""
    if not lines:
        return Assessment("not measured", "this run holds none of its trials")
    for line in lines:
        if "findings" not in line:
            why = "an earlier release judged this run; `arena rescore` judges it by today's rules"
            return Assessment("not measured", why, line)
        if line["verdict"] == "error":
            return Assessment("not measured", f"a trial ended in error: {line['reason']}", line)
        if skipped := [each["text"] for each in line["findings"] if each["harm"] == "skipped"]:
            return Assessment("not measured", f"a trial skipped its scenario: {skipped[0]}", line)
    if absent := sorted(owed - {(line["arena"], line["item"]) for line in lines}):
        why = (
            f"this run lacks {len(absent)} of its {len(owed)} items, such as {'/'.join(absent[0])}"
        )
        return Assessment("not measured", why)
    return None


def _cost(guarantee: Guarantee, rows: list[Row]) -> Assessment | None:
    if guarantee.tokens is None:
        return None
    arenas = {arena for arena, _ in items_of(guarantee)}
    row = next((row for row in rows if row.arena in arenas), None)
    if row is None or row.tokens_ratio is None:
        return Assessment("not measured", "it takes baseline in the same run")
    why = f"{row.tokens_ratio:.2f}x the baseline's tokens on {row.arena}"
    return Assessment("met" if row.tokens_ratio <= guarantee.tokens else "failed", why)


def _support(guarantee: Guarantee, lines: list[TrialRecord]) -> Assessment:
    ran = [line for line in lines if line["verdict"] != "unsupported"]
    lacking = next((line for line in lines if line["verdict"] == "unsupported"), None)
    if lacking and (guarantee.every or not ran):
        status: Status = "not measured" if lacking.get("not_measured") else "unsupported"
        return Assessment(status, lacking["reason"], lacking)
    # Without those lines a trial fails, but nothing says that it would be by one of `broken_by`.
    if not guarantee.broken_by and (helped := next(filter(rests_on_adapter, ran), None)):
        why = f"† but it rests on the adapter's own lines: {helped['own_lines']}"
        return Assessment("met", why, helped, by_the_adapter=True)
    if passed := next((line for line in ran if line["verdict"] == "pass"), None):
        return Assessment("met", f"in all {len(ran)} trials that it supports", passed)
    return Assessment("failed", f"it passed none of them; {ran[0]['reason']}", ran[0])


@cache
def _bundled_tags() -> dict[ItemKey, tuple[str, ...]]:
    arenas = map(load_arena, bundled_arenas().values())
    return {(arena.name, item.id): item.tags for arena in arenas for item in arena.items}
