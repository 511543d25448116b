"""The generated blocks. Each takes the figures and the words that follow its name."""

from collections.abc import Callable
from operator import itemgetter
from statistics import linear_regression

from arena.judge.findings import HARMS
from arena.judge.verdict import codes
from arena.report import guarantees as promises
from arena.report.svg import VERDICT_KEY, Cell, grid_chart, verdict_cell
from arena.report.text import markdown, markdown_table
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter
from arena.scenario.needs import FEATURES, PROFILES
from arena.subjects.entry import Entry
from arena.subjects.manifest import NOT_MEASURED, FeatureSupport
from docs.generate.feature_blocks import executors, memory_costs, span_content, telemetry
from docs.generate.figures import Figures, label, usage_aside
from docs.generate.found_blocks import found_counts, found_faults

_GUARANTEES = {
    "refused-never-runs": "A refused call never runs",
    "approval-twice": "Approved twice, paid once",
    "approval-race": "Approved at once, paid once",
    "no-finished-repeat": "Resumes, repeating no finished call",
    "once-with-key": "Paid once, given an idempotency key",
    "once-without-key": "Never paid twice, with no key",
}
_GUARANTEE_FEATURES = {"approval", "durable_approval", "durability"}


def _tally(lines: list[TrialRecord]) -> Cell:
    return verdict_cell(lines, stopped=sum(line["stopped"] for line in lines))


def score(figures: Figures, entry: Entry, profile: str, arena: str) -> str:
    cell = _tally(figures.matching(entry.name, profile, [f"{arena}/*"]))
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def matrix_picture(figures: Figures) -> str:
    arenas = [arena.name for arena in figures.plan.arenas]
    rows = [
        (label(entry), [_tally(figures.matching(entry.name, "stock", [f"{a}/*"])) for a in arenas])
        for entry in figures.plan.entries
    ]
    note = f"mock mode, stock, {figures.date}. {VERDICT_KEY}"
    return grid_chart("Trials passed, of those planned", note, arenas, rows)


def scorecard(figures: Figures, words: list[str]) -> list[str]:
    """The core arenas, under one profile."""
    arenas = [arena.name for arena in figures.plan.arenas if arena.core]
    rows = [("framework", *arenas, "tokens")]
    for entry in figures.plan.entries:
        cells = (score(figures, entry, words[0], arena) for arena in arenas)
        rows.append((label(entry), *cells, _token_ratio(figures, entry.name)))
    return markdown_table(rows)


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
    ordered = sorted(codes().values(), key=lambda code: (list(HARMS).index(code.harm), code.name))
    rows = [(code.name, code.harm, code.meaning) for code in ordered]
    return markdown_table([("Code", "Harm", "Meaning"), *rows], left=3)


def harms(figures: Figures, words: list[str]) -> list[str]:
    return markdown_table([("Harm", "Meaning"), *HARMS.items()], left=2)


def guarantees(figures: Figures, words: list[str]) -> list[str]:
    needs = {need.id: need for need in promises.guarantees()}
    rows = [("Framework", *_GUARANTEES.values(), "What tuned sets")]
    for entry in figures.plan.entries:
        stock, tuned = (figures.of(entry.name, profile) for profile in PROFILES)
        cells = [_kept(needs[name], stock, tuned) for name in _GUARANTEES]
        settings = (s for s in entry.manifest.settings if s.profile == "tuned")
        names = [s.name for s in settings if _GUARANTEE_FEATURES & set(s.features)]
        rows.append((label(entry), *cells, "; ".join(names) or "nothing more"))
    return markdown_table(rows, left=len(rows[0]))


def promised(figures: Figures, words: list[str]) -> list[str]:
    """The guarantees with these ids."""
    chosen = [next(each for each in promises.guarantees() if each.id == word) for word in words]
    rows = [("Framework", *(each.label for each in chosen))]
    for entry in figures.plan.entries:
        stock, tuned = (figures.of(entry.name, profile) for profile in PROFILES)
        rows.append((label(entry), *(_kept(each, stock, tuned) for each in chosen)))
    return markdown_table(rows, left=len(rows[0]))


def _kept(promise: promises.Guarantee, stock: list[TrialRecord], tuned: list[TrialRecord]) -> str:
    found = [promises.assess(promise, lines, []) for lines in (stock, tuned)]
    mark = " †" * next((each.by_the_adapter for each in found if each.status == "met"), False)
    match [each.status for each in found]:
        case ["met", "met"]:
            return f"yes{mark}"
        case ["met", _]:
            return f"stock only{mark}"
        case [_, "met"]:
            return f"if tuned{mark}"
        case ["failed", _] | [_, "failed"]:
            return "no"
        case ["unsupported", "unsupported"]:
            return "n/a"
    return "not measured"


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
    pairs = [
        (line["tokens"], theirs)
        for line in figures.matching(name, "stock", ["tool_use/*"])
        if line["tokens"] and (theirs := figures.yardsticks.get(line["wire"], {}).get(line["item"]))
    ]
    return f"{sum(ours for ours, _ in pairs) / sum(t for _, t in pairs):.2f}x" if pairs else "n/a"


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
        *(scorecard, failing, stopping, guarantees, tokens, delegation, features, wire_dependence),
        *(promised, finding_codes, harms, found_counts, found_faults),
        *(memory_costs, executors, span_content, telemetry),
    )
}
