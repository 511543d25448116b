"""Kinds of option value that several commands take."""

import argparse
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from arena.errors import UsageError, suggest


def comma_list(values: Iterable[str] | None) -> list[str]:
    """A folder's name may hold a comma."""
    names = (name for v in values or () for name in ([v] if Path(v).is_dir() else v.split(",")))
    return list(dict.fromkeys(name.strip() for name in names))


def choices_list(
    option: str, values: Iterable[str] | None, known: Sequence[str]
) -> tuple[str, ...]:
    names = comma_list(values)
    for name in names:
        if name not in (*known, "all"):
            raise UsageError(f"{option}: unknown value {name!r}; {suggest(name, known)}")
    return tuple(known if "all" in names else names)


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if 0 < (value := kind(text)) < float("inf"):
                return value
        except ValueError:
            pass
        wanted = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted} above 0")

    return parse


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])
