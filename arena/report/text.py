"""Text from models, tools and users, made safe to show."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])")
_BLANK = r"(?:[^\S\r\n]|[\xad\u200b-\u200f\u2060\ufeff])*+"
_INDENT = re.compile(_BLANK)
_COMMAND = re.compile(rf"(?<![^\r\n]){_BLANK}::|##\[")
"""GitHub Actions obeys `::name::` at the start of a line, and `##[name]` anywhere."""


def visible(text: object) -> str:
    """On one line, with nothing that a terminal, a CI runner or an XML parser would act on."""
    return _without_commands(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text)))


class GuardedStream:
    """Passes on no command, even one that is pieced together or that an arena's handler prints."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._line = ""
        """As much of the unfinished line as decides whether the next text completes a command."""

    def write(self, text: str) -> int:
        safe = _without_commands(self._line + text)
        self._stream.write(safe[len(self._line) :])
        line = _INDENT.sub("", safe[max(safe.rfind("\n"), safe.rfind("\r")) + 1 :], count=1)
        self._line = line if len(line) <= 2 else f".{line[-2:]}"
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _without_commands(text: str) -> str:
    """The escape is JSON's, so a JSON document keeps its value."""
    return _COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def shortened(text: object, limit: int) -> str:
    return clipped(visible(str(text)[: limit + 1]), limit)


def clipped(text: str, limit: int) -> str:
    """For stored text, which is made safe only where it is shown."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def way_of(line: dict[str, Any]) -> str:
    """How a trial was run."""
    return f"{line['profile']}, {line['wire']}{', streamed' if line['stream'] else ''}"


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
