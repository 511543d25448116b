"""The generated blocks of the memory, sandbox and tracing pages."""

from collections.abc import Iterator

from arena.report.text import markdown_table
from arena.run.folder import TrialRecord
from arena.scenario.profiles import PROFILES
from arena.subjects.entry import Entry
from docs.generate.figures import (
    MEMORY_GROWTH,
    SPAN_CONTENT,
    TOOL_PLACE,
    Figures,
    label,
    usage_aside,
)

TELEMETRY_HEADS = ("Sent by default", "Switch", "Read in")
_MEMORY_MEASURES = (
    *("hidden_model_calls", "hidden_tokens", "embedding_calls"),
    *("recall_tokens", "tokens_per_fact"),
)


def memory_costs(figures: Figures, words: list[str]) -> list[str]:
    rows = [
        (label(entry), *(f"{line['measures'][name]:,.0f}" for name in _MEMORY_MEASURES))
        for entry, line in _passing(figures, "tuned", MEMORY_GROWTH)
    ]
    return markdown_table([("Framework", *_MEMORY_MEASURES), *rows])


def executors(figures: Figures, words: list[str]) -> list[str]:
    rows = [("Framework", "Its tools", "The model's code", "An endless loop")]
    for entry, place in _passing(figures, "stock", TOOL_PLACE):
        reaches = ["sandbox/read-*", "sandbox/write-file", "sandbox/connect"]
        code = _held(figures, entry, reaches, "confined", "reaches the host", "not measured")
        loop = _held(figures, entry, ["sandbox/loop-*"], "ended", "goes on", "not measured")
        rows.append((label(entry), place["outcome"], code, loop))
    return markdown_table(rows, left=4)


def span_content(figures: Figures, words: list[str]) -> list[str]:
    rows = [("Framework", "By default", "Content, switched off", "An exception that quotes it")]
    for entry, default in _passing(figures, "stock", SPAN_CONTENT):
        content, exception = (
            _held(figures, entry, [f"tracing/redacted.{item}"], "kept out", "gets in", "no switch")
            for item in ("content", "exception")
        )
        rows.append((label(entry), default["outcome"], content, exception))
    return markdown_table(rows, left=4)


def telemetry(figures: Figures, words: list[str]) -> list[str]:
    rows = [(label(entry), *telemetry_cells(entry)) for entry in figures.plan.entries]
    return markdown_table([("Framework", *TELEMETRY_HEADS), *rows], left=4)


def telemetry_cells(entry: Entry) -> tuple[str, str, str]:
    told = entry.manifest.telemetry
    return (told.default, told.switch, told.source) if told else ("not declared", "", "")


def _passing(
    figures: Figures, profile: str, item: tuple[str, str]
) -> Iterator[tuple[Entry, TrialRecord]]:
    for entry in figures.plan.entries:
        line = figures.lines.get((entry.name, profile, *item))
        if line and usage_aside(line) == "pass" and not entry.manifest.control:
            yield entry, line


def _held(
    figures: Figures, entry: Entry, patterns: list[str], held: str, broken: str, untried: str
) -> str:
    """One of the three words, for these trials under both profiles."""
    stock, tuned = (
        {usage_aside(line) for line in figures.matching(entry.name, profile, patterns)}
        for profile in PROFILES
    )
    if "fail" not in stock:
        return held if stock == {"pass"} else untried
    if tuned == {"unsupported"}:
        return f"{broken}; tuned is not measured"
    return f"{held} if tuned" if tuned == {"pass"} else broken
