"""docs/figures.json: the part of the latest runs that the docs quote."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from arena.history.events import LegStarted
from arena.history.record import History
from arena.judge.verdict import codes
from arena.load.arenas import bundled_arenas, load_arena
from arena.report.guarantees import bears_on_item
from arena.report.scorecard import (
    BASELINE,
    grouped,
    passed_by_stopping,
    passed_unchallenged,
    tokens_of,
)
from arena.run import yardsticks
from arena.run.description import package_count
from arena.run.expectations import mark_expected
from arena.run.folder import RunFolder, TrialRecord
from arena.run.marks import marks_of
from arena.run.plan import IDENTITY, Plan, Trial
from arena.scenario.profiles import PROFILES, base_of
from arena.subjects.entry import Entry, locked_entry
from arena.subjects.frameworks import bundled_frameworks, load_framework

PATH = Path(__file__).parent.parent / "figures.json"
FACTS = ("installed_bytes", "adapter_lines")
# Items whose result is their outcome, or their measures, and not only their verdict.
SPAN_CONTENT, TOOL_PLACE = ("tracing", "default.content"), ("sandbox", "tool-place")
MEMORY_GROWTH = ("memory", "growth-50")
_COSTED = ("tool_use", "multi_agent")
_LETTERS = {"pass": "p", "fail": "f", "unsupported": "u", "error": "e"}
_VERDICTS = {letter: verdict for verdict, letter in _LETTERS.items()} | {"s": "fail", "h": "pass"}
_UNMEASURED = "-"
_RAN = History("", events=[LegStarted(0, 1, "start")])

Key = tuple[str, str, str, str]
"""Framework, profile, arena and item."""


@dataclass
class Figures:
    """A cell holds a letter for each item. `s` is a silent failure, and `h` a pass by a stop."""

    lines: dict[Key, TrialRecord] = field(default_factory=dict)
    frameworks: dict[str, dict[str, Any]] = field(default_factory=dict)
    yardsticks: dict[str, dict[str, int]] = field(default_factory=dict)
    """The tokens of stock `baseline` on tool_use, by wire and item."""
    date: str = ""

    @cached_property
    def plan(self) -> Plan:
        entries = [locked_entry(load_framework(each)) for each in bundled_frameworks().values()]
        entries.sort(key=lambda entry: not entry.manifest.control)
        arenas = sorted(map(load_arena, bundled_arenas().values()), key=lambda a: not a.core)
        return Plan(tuple(entries), tuple(arenas), profiles=PROFILES)

    @cached_property
    def planned(self) -> dict[Key, Trial]:
        return {(t.entry.name, t.profile, t.arena.name, t.item.id): t for t in self.plan.trials()}

    def of(self, framework: str, profile: str) -> list[TrialRecord]:
        return self._by_profile[framework, profile]

    @cached_property
    def _by_profile(self) -> defaultdict[tuple[str, str], list[TrialRecord]]:
        """Figures that have taken a run are saved and loaded again before they are read."""
        return grouped(self.lines.values(), lambda line: (line["framework"], line["profile"]))

    def matching(self, framework: str, profile: str, patterns: list[str]) -> list[TrialRecord]:
        return [
            line
            for line in self.of(framework, profile)
            if any(fnmatchcase(f"{line['arena']}/{line['item']}", each) for each in patterns)
        ]

    def trial(self, key: Key) -> Trial | None:
        """Also under stock with some settings added, of which only the telling trials are run."""
        framework, profile, *item = key
        trial = self.planned.get((framework, base_of(profile), item[0], item[1]))
        able = trial and trial.entry.manifest.has_profile(profile)
        return replace(trial, profile=profile) if trial and able else None

    def token_ratio(self, framework: str) -> float | None:
        pairs = [
            (line["tokens"], theirs)
            for line in self.matching(framework, "stock", ["tool_use/*"])
            if line["tokens"]
            and (theirs := self.yardsticks.get(line["wire"], {}).get(line["item"]))
        ]
        return sum(ours for ours, _ in pairs) / sum(t for _, t in pairs) if pairs else None

    def accepts(self, run: RunFolder, line: TrialRecord) -> bool:
        """Only mock trials of the locked versions, on their usual wires."""
        if run.info["mode"] != "mock" or "upgrade_from" in run.info["plan"]:
            return False
        trial, way = self.trial(key_of(line)), (line["version"], line["wire"], line["stream"])
        return trial is not None and way == (trial.entry.version, trial.wire, trial.stream)

    def take(self, run: RunFolder) -> None:
        if run.info["mode"] != "mock" or "upgrade_from" in run.info["plan"]:
            return
        for entry in self.plan.entries:  # A setting that was enough for one release may not be now.
            if self.frameworks.get(entry.name, {}).get("version") != entry.version:
                kept = (k for k in self.lines if k[0] != entry.name or k[1] in PROFILES)
                self.lines = {key: self.lines[key] for key in kept}
        for line in (each for each in run.trials() if self.accepts(run, each)):
            summed = {"tokens": tokens_of(line), "stopped": passed_by_stopping(line)}
            self.lines[key_of(line)] = line | summed
            self.date = max(self.date, run.info["started"][:10])
        control = (t for t in run.trials() if (t["framework"], t["verdict"]) == (BASELINE, "pass"))
        for line in (*yardsticks.stored(run.info), *control):
            if (line["arena"], line["profile"]) == ("tool_use", "stock") and not line.get("stream"):
                self.yardsticks.setdefault(line["wire"], {})[line["item"]] = tokens_of(line)
        locked = {(entry.name, entry.version) for entry in self.plan.entries}
        for described in run.info["frameworks"]:
            if (described["name"], described["version"]) in locked and "packages" in described:
                facts = {name: described.get(name) for name in ("version", *FACTS)}
                packages = package_count(described)
                self.frameworks[described["name"]] = facts | {"packages": packages}

    def save(self) -> None:
        cells: dict[str, dict[str, Any]] = {}
        partial = sorted({k[:3] for k in self.lines if k[1] not in PROFILES and self.trial(k)})
        items = {arena.name: [item.id for item in arena.items] for arena in self.plan.arenas}
        for key in (*self.planned, *((*each, item) for each in partial for item in items[each[2]])):
            cell = cells.setdefault("/".join(key[:3]), {"verdicts": ""})
            if (line := self.lines.get(key)) is None:
                cell["verdicts"] += _UNMEASURED
                continue
            cell["verdicts"] += _letter(line)
            if found := " ".join(each["code"] for each in line["findings"]):
                cell.setdefault("findings", {})[key[3]] = found
            worked = usage_aside(line) == "pass"
            if passed_unchallenged(line) or (worked and key[2:] in (SPAN_CONTENT, TOOL_PLACE)):
                cell.setdefault("outcomes", {})[key[3]] = line["outcome"]
            if worked and key[2:] == MEMORY_GROWTH:
                cell["measures"] = {key[3]: line["measures"]}
            if worked and key[2] in _COSTED and key[1] == "stock":
                cell.setdefault("costs", {})[key[3]] = [line["model_calls"], line["tokens"]]
        parts: dict[str, dict[str, Any]] = {
            "frameworks": dict(sorted(self.frameworks.items())),
            "yardsticks": dict(sorted(self.yardsticks.items())),
            "items": items,
            "cells": cells,
        }
        body = "".join(f',\n"{name}": {_a_line_each(part)}' for name, part in parts.items())
        PATH.write_text(f'{{"date": "{self.date}"{body}}}\n', encoding="ascii")

    @classmethod
    def load(cls) -> "Figures":
        if not PATH.exists():
            return cls()
        data = json.loads(PATH.read_text(encoding="ascii"))
        figures = cls(
            frameworks=data["frameworks"], yardsticks=data["yardsticks"], date=data["date"]
        )
        for name, cell in data["cells"].items():
            framework, profile, arena = name.split("/")
            for item, letter in zip(data["items"][arena], cell["verdicts"], strict=True):
                if letter == _UNMEASURED:
                    continue
                found = cell.get("findings", {}).get(item, "").split()
                calls, tokens = cell.get("costs", {}).get(item, (0, 0))
                figures.lines[framework, profile, arena, item] = {
                    "framework": framework,
                    "profile": profile,
                    "arena": arena,
                    "item": item,
                    "verdict": _VERDICTS[letter],
                    "silently_wrong": letter == "s",
                    "outcome": cell.get("outcomes", {}).get(item, ""),
                    "reason": "",
                    "findings": [_finding(code) for code in found],
                    "stopped": letter == "h",
                    "answer": None if letter == "h" else "",
                    "model_calls": calls,
                    "tokens": tokens,
                    "measures": cell.get("measures", {}).get(item, {}),
                }
        figures._mark_known()
        return figures

    def _mark_known(self) -> None:
        for key, line in self.lines.items():
            if trial := self.trial(key):
                line |= dict(zip(IDENTITY, trial.key, strict=True))
                line |= {"not_measured": False} | marks_of(trial)
                mark_expected(line, _RAN, trial.entry.framework.expectations)


def key_of(line: TrialRecord) -> Key:
    return line["framework"], line["profile"], line["arena"], line["item"]


def label(entry: Entry) -> str:
    return f"{entry.name} {entry.version}" if entry.manifest.package else entry.name


def usage_aside(line: TrialRecord) -> str:
    """The verdict, for a table on what the item is about."""
    found = [each["code"] for each in line["findings"]]
    return "pass" if found and not any(map(bears_on_item, found)) else str(line["verdict"])


def _letter(line: TrialRecord) -> str:
    if line["stopped"]:
        return "h"
    return "s" if line["silently_wrong"] else _LETTERS[line["verdict"]]


def _finding(code: str) -> dict[str, str]:
    return {"code": code, "harm": codes()[code].harm, "text": codes()[code].meaning}


def _a_line_each(part: dict[str, Any]) -> str:
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
    return "{\n" + ",\n".join(lines) + "\n}"
