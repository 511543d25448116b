"""Failures that are told to the user as a message, with no traceback."""

from collections.abc import Iterable

USAGE_ERROR, HARNESS_ERROR, NOTHING_JUDGED, INTERRUPTED = 2, 3, 4, 130
"""Exit statuses."""


class UsageError(Exception):
    """Wrong usage or input. Each problem names the place and the cure."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class HarnessError(Exception):
    """The harness or the machine failed. A trial that meets this is an `error`, never a `fail`."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the near one, else all of them."""
    from difflib import get_close_matches

    known = sorted(choices)
    if near := get_close_matches(word, known, n=1):
        return f"did you mean {near[0]!r}?"
    shown = ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
    return f"choose from {shown}" if known else "there are none"
