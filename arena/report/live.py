"""A live run's statistics, for a terminal, the HTML report and beside its scorecard."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from arena.report import text
from arena.report.statistics import Standing, standings
from arena.report.tables import replace_scorecard
from arena.run.folder import RunFolder, TrialRecord


def write_statistics(folder: RunFolder) -> None:
    """Adds them to scorecard.md, which must be freshly written."""
    rows = standings(folder.info, folder.trials())
    cells, notes = _table(folder.info, rows), _notes(folder.info, rows)
    page = folder.path / "scorecard.md"
    title, _, arenas = page.read_text(encoding="utf-8").partition("\n\n")
    parts = [
        title,
        *_provenance(folder.info),
        "## Pass rates",
        "\n".join(text.markdown_table(cells)),
    ]
    parts += ["\n".join(f"- {text.markdown(note)}" for note in notes), arenas]
    replace_scorecard(page, "\n\n".join(parts))
    document = {"format": 1, "k": folder.info["plan"]["repeats"], "rows": list(map(_plain, rows))}
    replace_scorecard(folder.path / "statistics.json", json.dumps(document, indent=1) + "\n")


def terminal_statistics(folder: RunFolder) -> str:
    rows = standings(folder.info, folder.trials())
    notes = map(text.visible, _notes(folder.info, rows))
    return "\n".join(["", *text.table(_table(folder.info, rows)), "", *notes])


def brief_statistics(folder: RunFolder) -> tuple[list[tuple[str, ...]], str]:
    """The pass rates, and what the run cost."""
    rows = standings(folder.info, folder.trials())
    cells = [(*each[:2], each[5], each[-1]) for each in _table(folder.info, rows)]
    return cells, " ".join(_notes(folder.info, rows)[2:])


def statistics_view(info: dict[str, Any], lines: Iterable[TrialRecord]) -> dict[str, Any]:
    """The same, as data for the report."""
    rows = standings(info, lines)
    return {
        "caveats": [note.strip() for note in info["live"].get("notes", ())],
        "table": _table(info, rows),
        "notes": [*_facts(info), *_notes(info, rows)],
    }


def _plain(row: Standing) -> dict[str, Any]:
    return asdict(row) | {"finding": row.comparison and row.comparison.finding}


def _facts(info: dict[str, Any]) -> list[str]:
    live, plan, machine = info["live"], info["plan"], info["machine"]
    servers = ", ".join(sorted(set(live["base_urls"].values())))
    asked = live.get("models_asked", live["models"])
    alias = "" if asked == live["models"] else f" (asked for as {', '.join(asked)})"
    return [
        f"Model: {', '.join(live['models'])}{alias}, at {servers}",
        f"Arena {info['arena_version']}, Python {machine['python']}, {machine['system']} "
        f"{machine['processor']}, {machine['cores']} cores. All versions are in run.json.",
        f"Trials: {plan['trials']}. Repeats of each item: {plan['repeats']}. "
        f"Items left out because they need the scripted model: {live['items_left_out']}.",
    ]


def _provenance(info: dict[str, Any]) -> list[str]:
    live = info["live"]
    return [
        *(f"**{text.markdown(note.strip())}**" for note in live.get("notes", ())[:1]),
        *(text.markdown(note.strip()) for note in live.get("notes", ())[1:]),
        "\n".join(f"- {text.markdown(fact)}" for fact in _facts(info)),
        "The command:",
        f"    {text.visible(live['command'])}",
    ]


def _table(info: dict[str, Any], rows: list[Standing]) -> list[tuple[str, ...]]:
    header = (
        *("framework", "passed", "unsup", "error", "rate", "95% interval"),
        *(f"pass^{info['plan']['repeats']}", "tokens/solved", "$/solved", "against baseline"),
    )
    return [header, *(_cells(row, len(info["plan"]["profiles"]) > 1) for row in rows)]


def _cells(row: Standing, with_profile: bool) -> tuple[str, ...]:
    name = (row.framework, row.version, row.profile if with_profile else "", row.wire)
    missing, against = "unknown" if row.passed else "-", "-"
    if compared := row.comparison:
        against = (
            f"{compared.finding} (+{compared.better} -{compared.worse}, p={compared.p_value:.2g})"
        )
    return (
        " ".join(filter(None, name)),
        f"{row.passed}/{row.passed + row.failed}",
        str(row.unsupported),
        str(row.errors),
        "-" if row.pass_rate is None else f"{row.pass_rate:.0%}",
        "-" if row.interval is None else f"{row.interval[0]:.0%} to {row.interval[1]:.0%}",
        "-" if row.pass_hat_k is None else f"{row.pass_hat_k:.0%}",
        missing if row.tokens_per_solved is None else f"{row.tokens_per_solved:,.0f}",
        missing if row.cost_per_solved is None else f"{row.cost_per_solved:.6f}",
        against,
    )


def _notes(info: dict[str, Any], rows: list[Standing]) -> list[str]:
    live = info["live"]
    spent, prices = live["spent"], live["prices"]
    cost = "at an unknown price"
    if prices and prices.keys() >= set(live.get("models_asked", live["models"])):
        dates = ", ".join(sorted({price["date"] or "no stated date" for price in prices.values()}))
        cost = f"${spent['dollars']:.4f} at the prices of {dates}"
    notes = [
        "Intervals are Wilson's, over items. pass^k: the share of items that passed k times in k.",
        "against baseline: items done better (+) and worse (-). p: a sign test, corrected by Holm.",
        f"Charged to the caps: {spent['tokens']:,} tokens, {cost}.",
    ]
    if uncounted := [row.framework for row in rows if row.uncounted_replies]:
        notes.append(
            f"Some replies to {', '.join(dict.fromkeys(uncounted))} stated no usage. Their tokens "
            "are missing from the scorecard, and the caps were charged an upper bound."
        )
    return notes
