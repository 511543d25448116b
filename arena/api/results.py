"""A stored run, as objects."""

import copy
from collections import Counter
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import get_args

from arena.history.record import History
from arena.history.totals import Totals
from arena.judge.findings import Harm
from arena.judge.verdict import Verdict
from arena.report.scorecard import Row, scorecard
from arena.report.tables import write_scorecard
from arena.report.timeline import timeline_lines
from arena.run.expectations import exit_status, surprise
from arena.run.folder import RunFolder, TrialRecord


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    harm: Harm
    text: str


@dataclass(frozen=True, slots=True)
class TrialResult(Totals):
    """A line of trials.jsonl, whose keys docs/run-folder.md explains."""

    framework: str
    version: str
    profile: str
    wire: str
    stream: bool
    arena: str
    item: str
    repeat: int
    verdict: Verdict
    outcome: str
    reason: str
    silently_wrong: bool
    answer: str | None
    measures: dict[str, float] = field(hash=False)
    findings: tuple[Finding, ...]
    unexpected: str | None
    """How it differs from the known verdicts, such as "failed"."""
    _stored: tuple[RunFolder, TrialRecord] = field(repr=False, compare=False)

    def history(self) -> History:
        """Read from the run's folder at each call."""
        folder, line = self._stored
        return folder.history(line)

    def timeline(self, full: bool = False) -> str:
        """As `arena show` prints it. With `full`, no line is cut short."""
        return "\n".join(timeline_lines(self.history(), 0 if full else 200))


class Run:
    def __init__(self, stored: RunFolder, strict: bool = False) -> None:
        self.folder: Path = stored.path
        self._stored, self._strict = copy.copy(stored), strict
        self._stored.path = stored.path.absolute()  # It is read later, perhaps from elsewhere.

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @cached_property
    def trials(self) -> list[TrialResult]:
        """In the order in which they ended."""
        return [self._result(line) for line in self._stored.trials()]

    @cached_property
    def counts(self) -> dict[Verdict, int]:
        found = Counter(line["verdict"] for line in self._stored.trials())
        return {verdict: found[verdict] for verdict in get_args(Verdict)}

    @cached_property
    def exit_status(self) -> int:
        """That of `arena run`. An unfinished run has 3."""
        return exit_status(self._stored.trials(), self._stored.info["plan"]["trials"], self._strict)

    def _result(self, line: TrialRecord) -> TrialResult:
        found = tuple(Finding(f["code"], f["harm"], f["text"]) for f in line.get("findings", ()))
        members = {each.name: line[each.name] for each in fields(TrialResult) if each.name in line}
        members |= {"findings": found, "unexpected": surprise(line, self._strict)}
        return TrialResult(**members, _stored=(self._stored, line))


def open_run(folder: str | Path = "latest", *, strict: bool = False) -> Run:
    """`latest` is the newest in ./runs. `strict` is as for `run`."""
    return Run(RunFolder.open(folder), strict)


def save_scorecard(folder: RunFolder) -> list[Row]:
    rows = scorecard(folder.info, folder.trials())
    write_scorecard(folder.path, folder.info, rows)
    if "live" in folder.info:
        from arena.report.live import write_statistics

        write_statistics(folder)
    return rows
