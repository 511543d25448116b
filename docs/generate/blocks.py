"""The generated blocks. Each takes the figures and the words that follow its name."""

from collections.abc import Callable
from operator import itemgetter
from statistics import linear_regression

from arena.judge.findings import GRAVITY, HARMS
from arena.judge.verdict import codes
from arena.report.svg import Cell, verdict_cell
from arena.report.text import markdown, markdown_table
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter
from arena.scenario.needs import FEATURES
from arena.scenario.profiles import PROFILES
from arena.subjects.entry import Entry
from arena.subjects.manifest import NOT_MEASURED, FeatureSupport
from docs.generate.feature_blocks import executors, memory_costs, span_content, telemetry
from docs.generate.figures import Figures, label, usage_aside
from docs.generate.found_blocks import found_counts, found_faults


def _tally(lines: list[TrialRecord]) -> Cell:
    return verdict_cell(lines, stopped=sum(line["stopped"] for line in lines))


def score(figures: Figures, entry: Entry, profile: str, arena: str) -> str:
    cell = _tally(figures.matching(entry.name, profile, [f"{arena}/*"]))
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def failing(figures: Figures, words: list[str]) -> list[str]:
    """Who fails the trials that these ARENA/ITEM patterns name.

    `silent` counts only the silently wrong, and wrong usage counts only after `usage`.
    """
    silent = words[0] == "silent"
    verdict = itemgetter("verdict") if words[0] == "usage" else usage_aside
    rows = [("Silently wrong" if silent else "Fails", "stock", "tuned")]
    clean: list[str] = []
    lacking: list[str] = []
    unmeasured: list[str] = []
    for entry in (each for each in figures.plan.entries if not each.manifest.control):
        cells, failed = [], 0
        for profile in PROFILES:
            ran = [
                t
                for t in figures.matching(entry.name, profile, words)
                if t["verdict"] != "unsupported"
            ]
            count = sum(t["silently_wrong"] if silent else verdict(t) == "fail" for t in ran)
            racy = sum(map(varies, ran))
            helped = sum(map(rests_on_adapter, ran))
            mark = f" ({racy} may vary)" * bool(racy) + f" ({helped} †)" * bool(helped)
            mark += " (no store)" * any("restarted" in line for line in ran)
            cells.append(f"{count} of {len(ran)}{mark}" if ran else "n/a")
            failed += count + racy + helped
        if failed:
            rows.append((label(entry), cells[0], cells[1]))
        elif set(cells) != {"n/a"}:
            clean.append(label(entry))
        else:
            (unmeasured if _unmeasured(figures, entry, words) else lacking).append(label(entry))
    notes = [f"Not affected: {', '.join(clean)}."] * bool(clean)
    notes += [f"Lacks the feature: {', '.join(lacking)}."] * bool(lacking)
    notes += [f"Not measured: {', '.join(unmeasured)}."] * bool(unmeasured)
    return [*markdown_table(rows), "", markdown(" ".join(notes))]


def stopping(figures: Figures, words: list[str]) -> list[str]:
    """Who passes these trials only by stopping."""
    sentences = []
    for profile in PROFILES:
        names = [
            label(entry)
            for entry in figures.plan.entries
            if any(line["stopped"] for line in figures.matching(entry.name, profile, words))
        ]
        sentences.append(f"Stop under {profile}: {', '.join(names) or 'none'}.")
    return [markdown(" ".join(sentences))]


def _unmeasured(figures: Figures, entry: Entry, patterns: list[str]) -> bool:
    return any(line["not_measured"] for line in figures.matching(entry.name, "stock", patterns))


def finding_codes(figures: Figures, words: list[str]) -> list[str]:
    ordered = sorted(codes().values(), key=lambda code: (GRAVITY[code.harm], code.name))
    rows = [(code.name, code.harm, code.meaning) for code in ordered]
    return markdown_table([("Code", "Harm", "Meaning"), *rows], left=3)


def harms(figures: Figures, words: list[str]) -> list[str]:
    return markdown_table([("Harm", "Meaning"), *HARMS.items()], left=2)


def tokens(figures: Figures, words: list[str]) -> list[str]:
    rows = [
        (label(entry), entry.manifest.usual_wire, _token_ratio(figures, entry.name))
        for entry in figures.plan.entries
    ]
    rows.sort(key=lambda row: row[2].rjust(8))
    heads = ("Framework", "Wire", "Tokens on tool_use, against baseline on that wire")
    return markdown_table([heads, *rows], left=2)


def wire_dependence(figures: Figures, words: list[str]) -> list[str]:
    rows = [("Framework", "Its default", "Also speaks", "Stock verdicts that differ there")]
    for entry in figures.plan.entries:
        usual = entry.manifest.usual_wire
        lines = [line for line in figures.of(entry.name, "stock") if "other_wires" in line]
        others = [wire for wire in entry.manifest.wires if wire != usual]
        counts = (f"{w}: {n}" for w in others if (n := sum(w in t["other_wires"] for t in lines)))
        rows.append((label(entry), usual, ", ".join(others) or "none", ", ".join(counts) or "none"))
    return markdown_table(rows, left=4)


def delegation(figures: Figures, words: list[str]) -> list[str]:
    styles = ("pipeline", "handoff", "agent_as_tool")
    rows: list[tuple[str, ...]] = [("Framework", *styles)]
    for entry in figures.plan.entries:
        cells = []
        for style in styles:
            lines = figures.matching(entry.name, "stock", [f"multi_agent/{style}-[0-9]"])
            cells.append(_fitted([line for line in lines if usage_aside(line) == "pass"]))
        if set(cells) != {"n/a"}:
            rows.append((label(entry), *cells))
    return markdown_table(rows, left=4)


def features(figures: Figures, words: list[str]) -> list[str]:
    """Measured where an item needs the feature; otherwise only the manifest speaks."""
    entries = [entry for entry in figures.plan.entries if not entry.manifest.control]
    rows = [("Feature", *(entry.name for entry in entries))]
    for name in FEATURES:
        cells = []
        for entry in entries:
            keys = (
                k
                for k, t in figures.planned.items()
                if k[:2] == (entry.name, "tuned") and name in t.item.needs
            )
            lines = (figures.lines[key] for key in keys if key in figures.lines)
            ran = [usage_aside(line) for line in lines if "restarted" not in line]
            ran = [verdict for verdict in ran if verdict != "unsupported"]
            feature = entry.manifest.features.get(name, FeatureSupport())
            has = feature.how or feature.unsupported.startswith(NOT_MEASURED)
            cells.append(
                f"{ran.count('pass')}/{len(ran)}" if ran else "doc: yes" if has else "doc: no"
            )
        rows.append((name, *cells))
    return markdown_table(rows)


def _token_ratio(figures: Figures, name: str) -> str:
    return f"{ratio:.2f}x" if (ratio := figures.token_ratio(name)) else "n/a"


def _fitted(lines: list[TrialRecord]) -> str:
    if len(lines) < 2:
        return "n/a"
    roles = [int(line["item"][-1]) for line in lines]
    slope, offset = (
        round(v, 1) for v in linear_regression(roles, [t["model_calls"] for t in lines])
    )
    calls = "N" if slope == 1 else f"{slope:g}N"
    each = linear_regression(roles, [line["tokens"] for line in lines]).slope
    return f"{calls}{f'{offset:+g}' if offset else ''} calls; {each:,.0f} tokens a role"


BLOCKS: dict[str, Callable[[Figures, list[str]], list[str]]] = {
    block.__name__: block
    for block in (
        *(failing, stopping, tokens, delegation, features, wire_dependence),
        *(finding_codes, harms, found_counts, found_faults),
        *(memory_costs, executors, span_content, telemetry),
    )
}
