"""What changed between two runs: for a terminal, as Markdown and as JSON."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.compare.differences import Change, Comparison, Difference
from arena.compare.observation import ASPECTS
from arena.report.text import markdown, shortened, visible

_MOST_NAMED, _MOST_LINES, _MOST_GROUPS, _MOST_VERDICTS, _WIDEST = 3, 40, 10, 200, 400


@dataclass(frozen=True, slots=True)
class _Group:
    """One change, and all the trials that show it."""

    heading: str
    trials: list[str]
    lines: list[str]


def terminal_difference(difference: Difference, full: bool = False) -> str:
    lines = [*map(visible, _across(difference))]
    for comparison in difference.comparisons:
        lines += [visible(_title(comparison)), *map(visible, _context(comparison))]
        for group in _groups(comparison, full):
            lines += ["", f"  {visible(group.heading)}"]
            lines += [f"    {visible(text)}" for text in group.trials]
            lines += [f"      {visible(text)}" for text in group.lines]
        lines.append("")
    return "\n".join([*lines, *map(visible, difference.notes), _conclusion(difference)])


def markdown_difference(difference: Difference, full: bool = False) -> str:
    lines = ["# What changed", "", *map(markdown, _across(difference)), _conclusion(difference), ""]
    for comparison in difference.comparisons:
        lines += [f"## {markdown(_title(comparison))}", ""]
        lines += [f"{markdown(text)}\n" for text in _context(comparison)]
        for group in _groups(comparison, full):
            lines += [f"**{markdown(group.heading)}**", ""]
            lines += [*(f"- {markdown(text)}" for text in group.trials), ""]
            lines += _fenced([visible(text) for text in group.lines])
    return "\n".join([*lines, *(f"- {markdown(note)}" for note in difference.notes)])


def json_difference(difference: Difference) -> str:
    comparisons = [
        {
            "before": each.before and each.before._asdict(),
            "after": each.after and each.after._asdict(),
            "paired": each.paired,
            "packages": each.packages,
            "changes": [_json_change(change) for change in each.changes],
        }
        for each in difference.comparisons
    ]
    notes, profiles = [*_across(difference)[:1], *difference.notes], difference.profiles
    document = {"format": 1, "changed": difference.changed, "notes": notes}
    document["profiles"] = profiles and {"before": profiles[0], "after": profiles[1]}
    document |= {"judged": difference.judged, "incomplete": _gaps(difference)}
    return json.dumps(document | {"comparisons": comparisons}, indent=1)


def pins_text(packages: dict[str, tuple[str | None, str | None]]) -> str:
    return ", ".join(
        f"{name} {old} -> {new}" if old and new else f"+{name} {new}" if new else f"-{name}"
        for name, (old, new) in packages.items()
    )


def _json_change(change: Change) -> dict[str, Any]:
    told = change.case._asdict() | {"aspect": change.aspect}
    if isinstance(change.before, list):
        return told | {"diff": _text_diff(change)}
    told |= {"before": change.before, "after": change.after}
    return told | ({"reason": change.reason} if change.reason else {})


def _across(difference: Difference) -> list[str]:
    """A paragraph, if there is any."""
    if not difference.profiles:
        return []
    return ["Compared across profiles: A is {}, and B is {}.".format(*difference.profiles), ""]


def _title(comparison: Comparison) -> str:
    before, after = comparison.before, comparison.after
    if before is None or after is None:
        return f"{before or after}: only in {'A' if before else 'B'}"
    who = before if before == after else f"{before} -> {after.version}"
    changed = len({change.case for change in comparison.changes})
    return f"{who}: {_trials(comparison.paired)} paired, {changed} changed"


def _context(comparison: Comparison) -> list[str]:
    return [f"Packages: {pins_text(comparison.packages)}"] if comparison.packages else []


def _conclusion(difference: Difference) -> str:
    gaps = _gaps(difference)
    if not difference.changed:
        return " ".join(gaps) or "Nothing changed."
    changes = [(n, c) for n, each in enumerate(difference.comparisons) for c in each.changes]
    trials = len({(number, change.case) for number, change in changes})
    verdicts = sum(change.aspect == "verdict" for _, change in changes)
    return " ".join([f"{_trials(trials)} changed, {verdicts} in verdict.", *gaps])


def _gaps(difference: Difference) -> list[str]:
    gaps = list(difference.unfinished)
    if difference.errors:
        gaps.append(f"Not compared, for an error on either side: {_trials(difference.errors)}.")
    if not difference.judged:
        gaps.append("No trial was judged on both sides, so no behaviour was compared.")
    return gaps


def _groups(comparison: Comparison, full: bool) -> Iterator[_Group]:
    for aspect in ASPECTS:
        alike: dict[tuple[Any, ...], list[Change]] = {}
        for change in comparison.changes:
            if change.aspect == aspect:
                alike.setdefault(_likeness(change), []).append(change)
        groups = sorted(alike.values(), key=len, reverse=True)
        shown = groups if full or aspect == "verdict" else groups[:_MOST_GROUPS]
        yield from (_group(changes, full) for changes in shown)
        if hidden := len(groups) - len(shown):
            yield _Group(f"{aspect}: {hidden} more; --full shows them", [], [])


def _likeness(change: Change) -> tuple[Any, ...]:
    if change.aspect == "tokens":
        return (change.after > change.before,)
    if isinstance(change.before, list):
        return tuple(dict.fromkeys(t for t in _text_diff(change) if t.startswith(("+", "-"))))
    return change.before, change.after


def _group(changes: list[Change], full: bool) -> _Group:
    first, count, lines = changes[0], _trials(len(changes)), []
    if first.aspect == "tokens":
        before, after = sum(c.before for c in changes), sum(c.after for c in changes)
        share = f" ({after / before - 1:+.0%})" if before else ""
        heading = f"tokens sent, estimated: {before:,} -> {after:,}{share}, over {count}"
    elif isinstance(first.before, list):
        heading, lines = f"{first.aspect}, in {count}", _text_diff(first)
    else:
        heading = f"{first.aspect}: {first.before} -> {first.after}, in {count}"
    trials = [f"{c.case}: {c.reason}" if c.reason else str(c.case) for c in changes]
    if full:
        return _Group(heading, trials, lines)
    most = _MOST_VERDICTS if first.aspect == "verdict" else _MOST_NAMED
    trials = [shortened(text, _WIDEST) for text in trials]
    return _Group(heading, _first(trials, most), _first(lines, _MOST_LINES))


def _text_diff(change: Change) -> list[str]:
    lines = list(difflib.unified_diff(change.before, change.after, lineterm="", n=1))[3:]
    return ["..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines]


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"... and {len(lines) - most} more"]


def _fenced(lines: list[str]) -> list[str]:
    longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
    fence = "`" * max(3, longest + 1)
    return [f"{fence}diff", *lines, fence, ""] if lines else []


def _trials(count: int) -> str:
    return f"{count} trial{'' if count == 1 else 's'}"
