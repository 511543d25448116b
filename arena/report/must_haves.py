"""Whether a framework meets a need put in plain words."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from arena.load.files import read_toml
from arena.report.scorecard import Row
from arena.run.folder import Line
from arena.spec import records
from arena.spec.manifest import NOT_MEASURED


@dataclass(frozen=True, slots=True)
class MustHave:
    id: str
    label: str
    trials: tuple[str, ...] = ()
    every: bool = False
    harm: str = ""
    silent: bool = False
    tokens: float | None = None

    def covers(self, arena: str, item: str) -> bool:
        return any(fnmatchcase(f"{arena}/{item}", pattern) for pattern in self.trials)


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["met", "failed", "unsupported", "not measured"]
    why: str
    evidence: Line | None = None


@cache
def must_haves() -> list[MustHave]:
    path = Path(__file__).with_suffix(".toml")
    return [records.build(MustHave, each, str(path)) for each in read_toml(path)["must_have"]]


def assess(need: MustHave, lines: list[Line], rows: list[Row]) -> Finding:
    """`lines` and `rows` are those of one framework under one profile."""
    if need.tokens is not None:
        ratio = next((row.tokens_ratio for row in rows if row.arena == "tool_use"), None)
        if ratio is None:
            return Finding("not measured", "it takes tool_use, with baseline in the same run")
        status: Literal["met", "failed"] = "met" if ratio <= need.tokens else "failed"
        return Finding(status, f"{ratio:.2f}x the baseline's tokens on tool_use")
    lines = [line for line in lines if need.covers(line["arena"], line["item"])]
    ran = [line for line in lines if line["verdict"] in ("pass", "fail")]
    if harmed := [line for line in ran if _counts(need, line)]:
        why = f"{len(harmed)} of {len(ran)} trials; {harmed[0]['reason']}"
        return Finding("failed", why, harmed[0])
    if lucky := next((line for line in ran if _could_have_counted(need, line)), None):
        return Finding(
            "failed", f"a race that it won this time: {lucky['expected']['reason']}", lucky
        )
    if error := next((line for line in lines if line["verdict"] == "error"), None):
        return Finding("not measured", f"a trial ended in error: {error['reason']}", error)
    lacking = next((line for line in lines if line["verdict"] == "unsupported"), None)
    if lacking and (need.every or not ran):
        exists = f": {NOT_MEASURED}" in lacking["reason"]
        return Finding("not measured" if exists else "unsupported", lacking["reason"], lacking)
    if passed := next((line for line in ran if line["verdict"] == "pass"), None):
        return Finding("met", f"in all {len(ran)} trials that it supports", passed)
    if ran:
        return Finding("failed", f"it passed none of them; {ran[0]['reason']}", ran[0])
    return Finding("not measured", "this run holds none of its trials")


def _counts(need: MustHave, line: Line) -> bool:
    return (
        line["verdict"] == "fail"
        and (line["silently_wrong"] or not need.silent)
        and re.search(need.harm, f"{line['outcome']}: {line['reason']}") is not None
    )


def _could_have_counted(need: MustHave, line: Line) -> bool:
    """A known race, whose recorded cause is the harm in question."""
    known = line.get("expected", {})
    return bool(known.get("varies") and not need.silent and re.search(need.harm, known["reason"]))
