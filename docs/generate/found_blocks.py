"""The list of the faults that the explorer found."""

from collections import Counter

from arena.explore.causes import gravity
from arena.judge.verdict import codes
from arena.report.text import markdown, markdown_table
from arenas.explored.generate import Fault, faults, searches
from docs.generate.figures import Figures, label


def found_counts(figures: Figures, words: list[str]) -> list[str]:
    played = {name: search["scenarios"] for name, search in searches().items()}
    found = Counter(each.framework for each in faults())
    rows = [
        (label(entry), f"{played[entry.name]:,}", str(found[entry.name]))
        for entry in figures.plan.entries
        if entry.name in played
    ]
    every = ("All", f"{sum(played.values()):,}", str(found.total()))
    return markdown_table([("Framework", "Scenarios", "New faults"), *rows, every])


def found_faults(figures: Figures, words: list[str]) -> list[str]:
    lines: list[str] = []
    worst_first = sorted(faults(), key=lambda each: gravity(each.finding))
    for entry in figures.plan.entries:
        own = [each for each in worst_first if each.framework == entry.name]
        lines += [f"## {label(entry)}", ""] * bool(own)
        for fault in own:
            lines += _described(fault)
    return lines[:-1]


def _described(fault: Fault) -> list[str]:
    report = f"<{fault.report}>" if fault.report else "none found"
    options = f"-f {fault.framework} -a explored --item {fault.item}"
    options += " --profile tuned" * (fault.profile == "tuned")
    harm = codes()[fault.finding].harm
    facts = f"Harm: {harm} (`{fault.finding}`). Upstream report: {report}."
    return [_with_code(fault.text), facts, "", "```sh", f"arena run {options}", "```", ""]


def _with_code(text: str) -> str:
    """Backticks are the only markup in a fault's text."""
    parts = enumerate(text.split("`"))
    return "`".join(part if place % 2 else markdown(part) for place, part in parts)
