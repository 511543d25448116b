"""The results that ship with the package: every answer, and the trials that the answers cite."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from arena import records
from arena.report.answers import Contender, Results, answer
from arena.report.guarantees import guarantees
from arena.report.shipped import ANSWERS, EVIDENCE
from arena.report.text import clipped
from arena.report.trial_page import trial_page
from arena.run.folder import RunFolder, TrialRecord
from arena.run.plan import IDENTITY
from arena.scenario.profiles import PROFILES, STOCK
from arena.subjects.entry import Entry
from docs.generate.figures import Figures, Key, key_of

_OF_A_LINE = (*IDENTITY, "verdict", "outcome", "silently_wrong", "reason", "findings")
_MARKS = ("expected", "own_lines", "other_wires")
_OF_A_PAGE = ("about", "source", "input", "findings", "known", "remarks", "momentCount", "settings")
_LONGEST_TEXT, _MOMENTS_AT_EACH_END = 240, 20
_SCRATCH = re.compile(r"(?:(?:/[\w.-]+)+/|-tmp-)arena-\w{8}")
Trial = dict[str, Any]
"""Its `line` and its `page`, without the requests."""


@dataclass
class Shipment:
    figures: Figures
    trials: dict[Key, Trial]

    @classmethod
    def load(cls, figures: Figures) -> Self:
        stored = json.loads(EVIDENCE.read_bytes())["trials"] if EVIDENCE.exists() else []
        return cls(figures, {key_of(each["line"]): each for each in stored})

    def take(self, runs: list[RunFolder]) -> None:
        """Those of their trials that are cited. The figures must have taken the runs."""
        cited = set(self.cited())
        for run in runs:
            for line in run.trials():
                if key_of(line) in cited and self.figures.accepts(run, line):
                    self.trials[key_of(line)] = _kept(run, line)
        vars(self).pop("results", None)

    @cached_property
    def results(self) -> Results:
        contenders = tuple(map(self._contender, self.figures.plan.entries))
        return Results(self.figures.date, "mock", PROFILES, contenders)

    def cited(self) -> Iterator[Key]:
        for row in self.results.contenders:
            for found in row.answers.values():
                for each in filter(None, (found.evidence, found.without)):
                    yield row.framework, each.profile, each.arena, each.item

    def lacking(self) -> list[Key]:
        """The cited trials that it does not hold as the figures have them."""
        return [key for key in dict.fromkeys(self.cited()) if not self._holds(key)]

    def files(self) -> Iterator[tuple[Path, str]]:
        """With a line for each answer and each trial, so that a change shows as one."""
        head = asdict(self.results) | {"contenders": None}
        rows = []
        for row in self.results.contenders:
            answers = (f' "{key}": {records.dumps(each)}' for key, each in row.answers.items())
            rows.append(_with(asdict(row) | {"answers": None}, "{", answers, "}"))
        yield ANSWERS, _with(head, "[", rows, "]") + "\n"
        held = (self.trials[key] for key in sorted(set(self.cited())) if self._holds(key))
        head = {"facts": self.figures.frameworks, "trials": None}
        yield EVIDENCE, _with(head, "[", map(records.dumps, held), "]") + "\n"

    def _holds(self, key: Key) -> bool:
        def essence(line: TrialRecord) -> tuple[Any, ...]:
            found = [each["code"] for each in line["findings"]]
            return line["version"], line["wire"], line["verdict"], found

        return key in self.trials and essence(self.trials[key]["line"]) == essence(
            self.figures.lines[key]
        )

    def _contender(self, entry: Entry) -> Contender:
        """The figures have only codes, so the words come from the trials that are held."""
        lines = []
        for key, line in self.figures.lines.items():
            if key[0] == entry.name:
                told = self.trials[key]["line"] if self._holds(key) else line
                lines.append(line | {name: told[name] for name in ("reason", "findings")})
        ratio = self.figures.token_ratio(entry.name)
        tokens = {STOCK: round(ratio, 3)} if ratio else {}
        settings = [asdict(each) for each in entry.manifest.settings]
        answers = {each.id: answer(each, lines, settings, tokens) for each in guarantees()}
        manifest, who = entry.manifest, f"{entry.name}@{entry.version}"
        return Contender(
            who, entry.name, entry.version, manifest.usual_wire, answers, manifest.control, tokens
        )


def _kept(run: RunFolder, line: TrialRecord) -> Trial:
    page = trial_page(run, line)
    moments = [[ms, actor, clipped(text, _LONGEST_TEXT)] for ms, actor, text, _ in page["moments"]]
    del moments[_MOMENTS_AT_EACH_END:-_MOMENTS_AT_EACH_END]
    brief = {name: line[name] for name in (*_OF_A_LINE, *_MARKS) if name in line}
    brief["findings"] = [
        {k: each[k] for k in ("code", "harm", "text")} for each in line["findings"]
    ]
    brief["answer"] = None if line["answer"] is None else ""
    shown = {name: page[name] for name in _OF_A_PAGE} | {
        "input": clipped(page["input"], _LONGEST_TEXT)
    }
    text = json.dumps({"line": brief, "page": shown | {"moments": moments}})
    return dict(json.loads(_SCRATCH.sub("<scratch>", text)))


def _with(head: dict[str, Any], opening: str, members: Any, closing: str) -> str:
    """The JSON of `head`, with the members in place of its last null."""
    before, _, after = json.dumps(head).rpartition("null")
    return f"{before}{opening}\n" + ",\n".join(members) + f"\n{closing}{after}"
