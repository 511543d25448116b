"""The guarantees as a table for a terminal: a row for each framework, a column for each promise."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from arena.report.answers import WITH, Results, Status
from arena.report.footnotes import Footnotes
from arena.report.guarantees import Guarantee
from arena.report.terminal import Screen, Tone
from arena.report.text import shortened

TONES: dict[Status, Tone] = {"yes": "good", WITH: "mixed", "no": "bad", "not measured": "faint"}
_NARROWEST_COLUMN, _WIDEST_COLUMN, _LONGEST_NAME = 8, 15, 26


def guarantee_table(results: Results, screen: Screen, room: int) -> list[str]:
    """In at most `room` lines. It is empty if there are no answers, or no room for one."""
    for rows in range(len(results.contenders), 0, -1):
        for packed in (False, True):
            if len(lines := _table(results, screen, rows, packed)) <= room:
                return lines
    return []


def _table(results: Results, screen: Screen, rows: int, packed: bool) -> list[str]:
    shown = results.contenders[:rows]
    names = [shortened(each.label, _LONGEST_NAME) for each in shown]
    left = max(map(len, names)) + 1
    if not (columns := results.leading(min(6, (screen.width - left) // (_NARROWEST_COLUMN + 1)))):
        return []
    width = min(_WIDEST_COLUMN, (screen.width - left) // len(columns) - 1)
    notes = Footnotes(brief=width < len("not measured"))
    answers = ([row.answers[each.id] for each in columns] for row in shown)
    cells = [[(TONES[each.status], notes.cell(each)) for each in row] for row in answers]
    lines = screen.heading(f"Guarantees, measured {results.circumstances}")
    lines += [(" " * left + heads).rstrip() for heads in _headings(columns, width)]
    for name, row in zip(names, cells, strict=True):
        painted = (f" {screen.paint(tone, text)}{' ' * (width - len(text))}" for tone, text in row)
        lines.append((name.ljust(left) + "".join(painted)).rstrip())
    if more := len(results.contenders) - rows:
        lines.append(f"... and {more} more")
    paragraphs = [" ".join(notes.said())] if packed else notes.said()
    return lines + [line for each in paragraphs for line in screen.wrapped(each, hang=4)]


def _headings(columns: Sequence[Guarantee], width: int) -> list[str]:
    parts = (
        textwrap.wrap(each.short, width - (width > _NARROWEST_COLUMN))[::-1] for each in columns
    )
    rows = list(zip_longest(*parts, fillvalue=""))[::-1]
    return ["".join(f" {part:<{width}}" for part in row) for row in rows]
