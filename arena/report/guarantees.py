"""Whether the trials of one profile keep a promise that is put in plain words."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from arena import records
from arena.judge.findings import GRAVITY, MISLEADING
from arena.judge.invariants import usage
from arena.judge.verdict import codes
from arena.load.arenas import bundled_arenas, load_arena
from arena.load.files import read_toml
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter
from arena.scenario.items import EXTENDED, Arena, Item

Status = Literal["met", "failed", "unsupported", "not measured"]
ItemKey = tuple[str, str]
"""An arena's name, and an item's id."""
NONE_HELD = "this run holds none of its trials"


@dataclass(frozen=True, slots=True)
class Guarantee:
    """guarantees.toml says what the fields mean."""

    id: str
    label: str
    short: str
    topic: str
    arenas: tuple[str, ...]
    shown_by: tuple[str, ...]
    shown_as: str = ""
    headline: bool = False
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

    def plainness(self, line: TrialRecord) -> int:
        """Lowest for the trial that shows the claim best."""
        return [*self.shown_by, line["item"]].index(line["item"])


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


@cache
def bundled(name: str) -> Arena:
    return load_arena(bundled_arenas()[name])


@cache
def items_of(guarantee: Guarantee) -> dict[ItemKey, Item]:
    items = ((name, item) for name in guarantee.arenas for item in bundled(name).items)
    return {(name, item.id): item for name, item in items if guarantee.id in item.tags}


def trials_of(guarantee: Guarantee, lines: list[TrialRecord]) -> list[TrialRecord]:
    near = (line for line in lines if line["arena"] in guarantee.arenas)
    return [line for line in near if (line["arena"], line["item"]) in items_of(guarantee)]


def assess(
    guarantee: Guarantee, lines: list[TrialRecord], tokens_ratio: float | None = None
) -> Assessment:
    """`lines` are those of one framework under one profile."""
    if not (lines := sorted(trials_of(guarantee, lines), key=guarantee.plainness)):
        return Assessment("not measured", NONE_HELD)
    if any("upgrade_from" in line for line in lines):  # A stop would pass for anything there.
        return Assessment("not measured", "these trials ran on two releases")
    if guarantee.tokens:
        return _gap(guarantee, lines) or _cost(guarantee.tokens, tokens_ratio, lines[0])
    return _breach(guarantee, lines) or _gap(guarantee, lines) or _support(guarantee, lines)


def _breach(guarantee: Guarantee, lines: list[TrialRecord]) -> Assessment | None:
    ran = [line for line in lines if line["verdict"] in ("pass", "fail")]
    if harmed := [(line, found) for line in ran if (found := _harm(guarantee, line))]:
        line, finding = min(harmed, key=lambda pair: GRAVITY[pair[1]["harm"]])
        share = f"in {len(harmed)} of {len(ran)} trials, " * (len(ran) > 1)
        return Assessment("failed", share + finding["text"], line)
    for line in ran:
        known = line.get("expected", {})
        possible = known.get("finding", ())
        if known.get("varies") and (not possible or any(map(guarantee.minds, possible))):
            return Assessment("failed", f"a race that it won this time: {known['reason']}", line)
    return None


def _harm(guarantee: Guarantee, line: TrialRecord) -> dict[str, str] | None:
    if guarantee.silent and not line["silently_wrong"]:
        return None
    minded = (each for each in line.get("findings", ()) if guarantee.minds(each["code"]))
    return min(minded, key=lambda each: each["code"] != guarantee.shown_as, default=None)


def _gap(guarantee: Guarantee, lines: list[TrialRecord]) -> Assessment | None:
    """Seeing no harm is no guarantee where something went unseen."""
    for line in lines:
        if "findings" not in line:
            why = "an earlier release judged this run; `arena rescore` judges it by today's rules"
            return Assessment("not measured", why, line)
        if line["verdict"] == "error":
            return Assessment("not measured", f"a trial ended in error: {line['reason']}", line)
        if skipped := [each["text"] for each in line["findings"] if each["harm"] == "skipped"]:
            return Assessment("not measured", f"a trial skipped its scenario: {skipped[0]}", line)
    owed = {key for key, item in items_of(guarantee).items() if EXTENDED not in item.tags}
    if absent := sorted(owed - {(line["arena"], line["item"]) for line in lines}):
        why = (
            f"this run lacks {len(absent)} of its {len(owed)} items, such as {'/'.join(absent[0])}"
        )
        return Assessment("not measured", why)
    return None


def _cost(most: float, ratio: float | None, shown: TrialRecord) -> Assessment:
    if ratio is None:
        return Assessment("not measured", "it takes baseline in the same run")
    why = f"{ratio:.2f}x the baseline's tokens on {shown['arena']}"
    return Assessment("met" if ratio <= most else "failed", why, shown)


def _went_well(guarantee: Guarantee, line: TrialRecord) -> bool:
    found = {each["code"] for each in line["findings"]}
    return line["verdict"] == "pass" or (bool(found) and found <= {*guarantee.tolerates})


def _support(guarantee: Guarantee, lines: list[TrialRecord]) -> Assessment:
    ran = [line for line in lines if line["verdict"] != "unsupported"]
    lacking = next((line for line in lines if line["verdict"] == "unsupported"), None)
    central = any(line["item"] in guarantee.shown_by for line in ran)
    if lacking and (guarantee.every or not central):
        status: Status = "not measured" if lacking.get("not_measured") else "unsupported"
        return Assessment(status, lacking["reason"], lacking)
    if not (passed := [line for line in ran if _went_well(guarantee, line)]):
        return Assessment("failed", f"it passed none of its trials: {ran[0]['reason']}", ran[0])
    # The plainest trial may have failed in a way that is no breach, and still show the promise.
    shown = passed[0] if passed[0]["item"] in guarantee.shown_by else ran[0]
    # Without those lines a trial fails, but nothing says that it would be by one of `broken_by`.
    if not guarantee.broken_by and (helped := next(filter(rests_on_adapter, ran), None)):
        why = f"it rests on lines of Arena's adapter: {helped['own_lines']}"
        return Assessment("met", why, shown, by_the_adapter=True)
    held = f"all {len(ran)} trials that it supports" if len(ran) > 1 else "its one trial"
    return Assessment("met", f"it held in {held}", shown)
