"""The HTML report: the files in site/, and the data beside them.

Data is written as scripts, since a page opened from disk may load those but may not fetch.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.outputs import FolderKind, replace_folder
from arena.report.answers import Contender, Results
from arena.report.guarantees import guarantees
from arena.report.scorecard import passed_by_stopping
from arena.report.svg import is_chart
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter

Files = dict[str, str | Callable[[], str]]
_SITE = Path(__file__).parent / "site"
_DATA = re.compile(rb'Arena\.(run|details\[\d+\]) = JSON\.parse\("')
_UNMARKED_SITE = (
    *("5813c78d1832441d", "3c7d14a23ac978b8", "b54105567e509361", "38deafa8326d6684"),
    *("842d940909aeaff3", "45dd094c58365cef", "df0dc86e008903d5", "5d188218363db0f8"),
)
"""The digests of site/ in the release whose reports have no marker."""
_BRIEF = ("item", "wire", "stream", "repeat", "verdict", "outcome", "silently_wrong")
FACTS = ("packages", "startup_ms", "installed_bytes", "resident_bytes", "adapter_lines")


def write_website(data: Files, out: Path) -> Path:
    site = {file.name: file.read_text(encoding="utf-8") for file in _SITE.iterdir()}

    def is_ours(content: bytes) -> bool:
        copied = content.decode(errors="replace") in site.values()
        released = hashlib.sha256(content).hexdigest()[:16] in _UNMARKED_SITE
        return copied or released or is_chart(content) or bool(_DATA.match(content))

    kind = FolderKind("a report", ".arena-report.json", is_ours, "data/cell-*[0-9].js")
    replace_folder(out, {**data, **site}, kind)
    return out / "index.html"


def index_file(results: Results, **more: Any) -> Files:
    """What every view starts from."""
    measured, leading = results.measured(), results.leading()
    promises = [
        {"id": each.id, "label": each.label, "topic": each.topic, "measured": each in measured}
        for each in guarantees()
    ]
    index = {
        "circumstances": results.circumstances,
        "guarantees": promises,
        "leading": [each.id for each in leading],
    }
    return {"data/index.js": script("Arena.run", index | more)}


def entry_data(row: Contender, manifest: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    answers = {key: asdict(each) | {"words": each.words} for key, each in row.answers.items()}
    return {
        **asdict(row),
        **{name: facts.get(name) for name in FACTS},
        "label": row.label,
        "answers": answers,
        "manifest": manifest,
    }


def brief(line: TrialRecord) -> list[Any]:
    """As `trialsOf` in elements.js reads it."""
    marks = {
        "by a stop": passed_by_stopping(line),
        "may vary": varies(line),
        "† by the adapter": rests_on_adapter(line),
        "depends on the wire": "other_wires" in line,
    }
    found = [each["code"] for each in line.get("findings", ())]
    shown = [name for name, present in marks.items() if present]
    return [*(line[name] for name in _BRIEF), line["reason"][:700], shown, found]


def script(target: str, data: Any) -> str:
    # JSON.parse is quicker than a literal, and takes "__proto__" as an ordinary key.
    text = json.dumps(data, separators=(",", ":"))
    return f"{target} = JSON.parse({json.dumps(text)});\n"
