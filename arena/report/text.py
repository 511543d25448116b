"""Text from models, tools and users, made safe to show."""

import re
import unicodedata
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])")


def visible(text: object) -> str:
    """On one line, with nothing that a terminal or an XML parser would act on."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def shortened(text: object, limit: int) -> str:
    line = visible(str(text)[: limit + 1])
    return line if len(line) <= limit else line[: limit - 3] + "..."


def markdown(text: object) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", visible(text))


def spreadsheet(value: object) -> object:
    """A cell that starts like a formula would be run as one."""
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """For a terminal. The first `left` columns are aligned left, the rest right."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - _width(cell))
        return cell + padding if index < left else padding + cell

    return ["  ".join(padded(*pair) for pair in enumerate(row)).rstrip() for row in cells]


def markdown_table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    rule = ["---" if index < left else "---:" for index in range(len(rows[0]))]
    header, *body = [[markdown(cell) for cell in row] for row in rows]
    return [f"| {' | '.join(row)} |" for row in (header, rule, *body)]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)
