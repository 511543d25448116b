"""The scorecard for a terminal, and as Markdown, CSV and JSON."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import groupby
from pathlib import Path
from typing import Any

from arena.outputs import Kind, check_file, replace_file
from arena.report import text
from arena.report.scorecard import Row, price, price_in_words

_HEADER = (
    *("framework", "wire", "pass", "stop", "fail", "unsup", "error", "silent"),
    *("calls", "bytes", "tokens", "$/1k", "ms p50", "p95", "start s"),
)
_COLUMN_NOTES = (
    "calls, bytes, tokens: a trial's mean, and the ratio to baseline's passes on that wire.",
    "stop: passes that stopped at the fault. ~: some verdicts vary with a race in the subject.",
    "silent: failures that were reported as success. ms: a trial, without start-up.",
    "†: some passes rest on lines of the adapter's own, and not on the framework.",
)
_OPENINGS = {
    "scorecard.md": rb"# Scorecard: \w+ mode, \d{4}-",
    "scorecard.json": rb'\{\s*"format": \d+,\s*"mode": "\w+",\s*"tokens":',
    "scorecard.csv": rb"(\w+,)+silently_wrong,",
    "statistics.json": rb'\{\s*"format": \d+,\s*"k": \d+,\s*"rows":',
}
SCORECARDS = {
    name: Kind("Arena's scorecard", re.compile(opening).match, "start a new run")
    for name, opening in _OPENINGS.items()
}


def terminal_scorecard(info: dict[str, Any], rows: list[Row]) -> str:
    lines = []
    for title, cells in _sections(rows):
        lines += [text.visible(title), *text.table(cells, left=2), ""]
    return "\n".join(lines + [text.visible(note) for note in notes(info)])


def markdown_scorecard(info: dict[str, Any], rows: list[Row]) -> str:
    lines = [f"# Scorecard: {info['mode']} mode, {info['started'][:10]}", ""]
    for title, cells in _sections(rows):
        lines += [f"## {text.markdown(title)}", "", *text.markdown_table(cells, left=2), ""]
    return "\n".join(lines + [f"- {text.markdown(note)}" for note in notes(info)]) + "\n"


def check_scorecard(folder: Path) -> None:
    for name, kind in SCORECARDS.items():
        check_file(folder / name, kind)


def write_scorecard(folder: Path, info: dict[str, Any], rows: list[Row]) -> None:
    summary = {"format": 1, "mode": info["mode"], "tokens": info["tokens"], "price": price(info)}
    document = json.dumps(summary | {"rows": [asdict(row) for row in rows]}, indent=1)
    writer = csv.writer(sheet := io.StringIO())
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(text.spreadsheet, asdict(row).values()) for row in rows)
    replace_scorecard(folder / "scorecard.md", markdown_scorecard(info, rows))
    replace_scorecard(folder / "scorecard.json", document + "\n")
    replace_scorecard(folder / "scorecard.csv", sheet.getvalue())


def replace_scorecard(path: Path, content: str) -> None:
    replace_file(path, content, SCORECARDS[path.name])


def notes(info: dict[str, Any]) -> list[str]:
    prices = price(info)
    cost = "The model's price is unknown."
    if len(info.get("live", {}).get("prices", ())) > 1:
        cost = "$/1k: 1,000 trials, each model at its own price."
    if prices:
        cost = f"$/1k: 1,000 trials at {price_in_words(prices)}."
    return [f"{caveats(info)} {cost}", *_COLUMN_NOTES]


def caveats(info: dict[str, Any]) -> str:
    mode = "Mock mode says nothing of answer quality. " if info["mode"] == "mock" else ""
    index, shards = info["plan"]["shard"]
    part = f"This is only shard {index}/{shards} of the run. " * (shards > 1)
    if earlier := info["plan"].get("upgrade_from"):
        part += f"Each trial's first leg ran on version {earlier}. "
    return f"{part}{mode}Tokens are {info['tokens']}."


def _sections(rows: list[Row]) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    for (arena, profile), group in groupby(rows, lambda row: (row.arena, row.profile)):
        yield f"{arena} ({profile})", [_HEADER, *map(_cells, group)]


def _cells(row: Row) -> tuple[str, ...]:
    passed = f"{row.passed}{'~' * bool(row.varies)}{'†' * bool(row.own_lines)}"
    counts = (passed, row.stopped, row.failed, row.unsupported, row.errors, row.silently_wrong)
    return (
        f"{row.framework} {row.version}".strip(),
        ("mixed" if "+" in row.wire else row.wire) + ("/stream" if row.stream else ""),
        *map(str, counts),
        _figure(row.model_calls, ".1f", row.model_calls_ratio),
        _figure(row.request_bytes, ",.0f", row.request_bytes_ratio),
        _figure(row.tokens, ",.0f", row.tokens_ratio),
        "unknown"
        if row.cost_per_1000 is None and row.tokens
        else _figure(row.cost_per_1000, ".2f"),
        _figure(row.latency_median_ms, ",.0f"),
        _figure(row.latency_p95_ms, ",.0f"),
        _figure(row.startup_ms and row.startup_ms / 1000, ".1f"),
    )


def _figure(value: float | None, form: str, ratio: float | None = None) -> str:
    if value is None:
        return "-"
    return format(value, form) + ("" if ratio is None else f" {ratio:.2f}x")
