"""The HTML report: the files in site/, and a run's data beside them.

Data is written as scripts, since a page opened from disk may load those but may not fetch.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from arena.outputs import FolderKind, replace_folder
from arena.report.charts import charts
from arena.report.guarantees import Guarantee, assess, guarantees, items_of
from arena.report.live import statistics_view
from arena.report.scorecard import Row, grouped, passed_by_stopping, scorecard, several_wires
from arena.report.svg import is_chart
from arena.report.tables import notes
from arena.report.trial_page import trial_page
from arena.run.description import package_count
from arena.run.expectations import varies
from arena.run.folder import RunFolder, TrialRecord
from arena.run.marks import rests_on_adapter

_SITE = Path(__file__).parent / "site"
_DATA = re.compile(rb'Arena\.(run|details\[\d+\]) = JSON\.parse\("')
_UNMARKED_SITE = (
    *("5813c78d1832441d", "3c7d14a23ac978b8", "b54105567e509361", "38deafa8326d6684"),
    *("842d940909aeaff3", "45dd094c58365cef", "df0dc86e008903d5", "5d188218363db0f8"),
)
"""The digests of site/ in the release whose reports have no marker."""
_BRIEF = ("item", "wire", "stream", "repeat", "verdict", "outcome", "silently_wrong")
_EVIDENCE = ("arena", "item", "wire", "repeat")
_FACTS = ("startup_ms", "installed_bytes", "resident_bytes", "adapter_lines")


def write_website(folder: RunFolder, out: Path) -> Path:
    site = {file.name: file.read_text(encoding="utf-8") for file in _SITE.iterdir()}

    def is_ours(content: bytes) -> bool:
        copied = content.decode(errors="replace") in site.values()
        released = hashlib.sha256(content).hexdigest()[:16] in _UNMARKED_SITE
        return copied or released or is_chart(content) or bool(_DATA.match(content))

    kind = FolderKind("a report", ".arena-report.json", is_ours, "data/cell-*[0-9].js")
    replace_folder(out, {**_Website(folder).data(), **site}, kind)
    return out / "index.html"


class _Website:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.info = folder, folder.info
        self.files: dict[str, str | Callable[[], str]] = {}
        order = {key: place for place, key in enumerate(folder.items)}
        self.lines = sorted(
            folder.trials(), key=lambda t: (order[t["arena"], t["item"]], t["wire"], t["repeat"])
        )
        self.rows = scorecard(self.info, self.lines)

    def data(self) -> dict[str, str | Callable[[], str]]:
        trials = grouped(self.lines, lambda line: (self._key(line), line["profile"], line["arena"]))
        cells = []
        for number, row in enumerate(self.rows):
            key = self._key(asdict(row))
            lines = trials[key, row.profile, row.arena]
            self.files[f"data/cell-{number}.js"] = partial(self._details, number, lines)
            briefs = [
                [*(line[name] for name in _BRIEF), line["reason"][:700], _marks(line)]
                for line in lines
            ]
            cells.append({**asdict(row), "number": number, "entry": key, "trials": briefs})
        ran = {row.arena for row in self.rows}
        index = {
            "mode": self.info["mode"],
            "date": self.info["started"][:10],
            "planned": self.info["plan"]["trials"],
            "recorded": len(self.lines),
            "notes": notes(self.info),
            "profiles": self.info["plan"]["profiles"],
            "arenas": [each for each in self.info["arenas"] if each["name"] in ran],
            "entries": self._entries(),
            "cells": cells,
            "mustHaves": [{"id": need.id, "label": need.label} for need in guarantees()],
            "charts": self._charts(),
            "live": statistics_view(self.info, self.lines) if "live" in self.info else None,
        }
        return self.files | {"data/index.js": _script("Arena.run", index)}

    def _details(self, number: int, lines: list[TrialRecord]) -> str:
        pages = [trial_page(self.folder, line) for line in lines]
        return _script(f"Arena.details[{number}]", pages)

    def _key(self, line: TrialRecord) -> str:
        wire = line["wire"] if several_wires(self.info) else ""
        return "@".join(filter(None, (line["framework"], line["version"], wire)))

    def _entries(self) -> list[dict[str, Any]]:
        lines = grouped(self.lines, self._key)
        rows = grouped(self.rows, lambda row: self._key(asdict(row)))
        return [
            self._entry(key, described, lines[key], rows[key])
            for described in self.info["frameworks"]
            for key in sorted(rows)
            if (rows[key][0].framework, rows[key][0].version)
            == (described["name"], described["version"])
        ]

    def _entry(
        self, key: str, described: dict[str, Any], lines: list[TrialRecord], rows: list[Row]
    ) -> dict[str, Any]:
        wires = [line["wire"] for line in lines if line["verdict"] != "unsupported"]
        wires = wires or [line["wire"] for line in lines]
        lines_of = grouped(lines, lambda line: line["profile"])
        rows_of = grouped(rows, lambda row: row.profile)
        return {
            "key": key,
            "name": described["name"],
            "version": described["version"],
            "wire": max(sorted(set(wires)), key=wires.count),
            "manifest": described["manifest"],
            "packages": package_count(described),
            **{fact: described.get(fact) for fact in _FACTS},
            "findings": {
                p: {need.id: self._finding(need, lines_of[p], rows_of[p]) for need in guarantees()}
                for p in self.info["plan"]["profiles"]
            },
        }

    def _finding(
        self, need: Guarantee, lines: list[TrialRecord], rows: list[Row]
    ) -> dict[str, Any]:
        found, items = assess(need, lines, rows), self.folder.items
        features = {name for key in items_of(need) & items.keys() for name in items[key].needs}
        return {
            "status": found.status,
            "why": found.why[:400],
            "evidence": found.evidence and {name: found.evidence[name] for name in _EVIDENCE},
            "features": sorted(features),
        }

    def _charts(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for profile in self.info["plan"]["profiles"]:
            for name, text in charts(self.info, self.lines, self.folder.items, profile).items():
                names.setdefault(profile, []).append(f"charts/{profile}-{name}")
                self.files[names[profile][-1]] = text
        return names


def _marks(line: TrialRecord) -> list[str]:
    marks = {
        "by a stop": passed_by_stopping(line),
        "may vary": varies(line),
        "† by the adapter": rests_on_adapter(line),
        "depends on the wire": "other_wires" in line,
    }
    return [name for name, present in marks.items() if present]


def _script(target: str, data: Any) -> str:
    # JSON.parse is quicker than a literal, and takes "__proto__" as an ordinary key.
    text = json.dumps(data, separators=(",", ":"))
    return f"{target} = JSON.parse({json.dumps(text)});\n"
