"""What text for a terminal is laid out with: a width, and colour that only repeats the words."""

import os
import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from arena.invocation import program
from arena.report.text import shortened, visible

Tone = Literal["good", "mixed", "bad", "faint", "strong"]
_CODES: dict[Tone, int] = {"good": 32, "mixed": 33, "bad": 31, "faint": 2, "strong": 1}
WIDEST, _NARROWEST = 100, 60


@dataclass(frozen=True, slots=True)
class Screen:
    width: int = WIDEST
    coloured: bool = False

    @classmethod
    def of_standard_output(cls) -> Self:
        columns = shutil.get_terminal_size((WIDEST, 40)).columns
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return cls(max(_NARROWEST, min(WIDEST, columns)), sys.stdout.isatty() and not plain)

    def paint(self, tone: Tone, text: str) -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.coloured else text

    def wrapped(self, text: str, indent: int = 0, hang: int = 0, most: int = 40) -> list[str]:
        lines = textwrap.wrap(
            shortened(text, most * self.width),
            self.width,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hang),
            break_on_hyphens=False,
            max_lines=most,
            placeholder=" ...",
        )
        return [shortened(line, self.width) for line in lines]

    def by_clauses(self, text: str) -> list[str]:
        """Of Arena's own words. A count stays on one line with its name."""
        lines = [""]
        for clause in re.split(r"(?<=[,.]) ", text):
            lines += [" "] * (len(lines[-1]) + len(clause) >= self.width)
            lines[-1] += f" {clause}" if lines[-1] else clause
        return lines

    def heading(self, text: str) -> list[str]:
        return [self.paint("strong", line) for line in self.wrapped(text)]

    def command(self, lead: str, words: Sequence[str]) -> list[str]:
        """A long one goes on after a backslash, so that it runs as it is pasted."""
        whole = visible(f"{program()} {shlex.join(words)}")
        if len(lead) + 1 + len(whole) <= self.width:
            return [f"{lead} {whole}"]
        lines = [lead, f"  {program()}"]
        for word in map(visible, map(shlex.quote, words)):
            if len(lines[-1]) + len(word) + 3 > self.width:
                lines[-1] += " \\"
                lines.append("   ")
            lines[-1] += f" {word}"
        return lines


def some(names: Sequence[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names) if rest <= 1 else f"{', '.join(names[:most])} and {rest} more"
