"""Whether each placeholder is well formed, stands where it is filled, and can have a value."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from difflib import SequenceMatcher
from typing import Any

from arena.errors import suggest
from arena.scenario.items import Item
from arena.scenario.placeholders import PLACEHOLDER
from arena.scenario.script import MAIN
from arena.scenario.written import written
from arena.schema.parameters import declared

_ATTEMPT = re.compile(r"\{(\{?) {0,9}([A-Za-z]+) ?([.:]) ?([\w. -]{0,200})\}\}?")
_FILLED = (
    (re.compile(r"tools\[\d+\]\.(returns|raises)"), ("args", "random")),
    (re.compile(r"checks\[.*"), ("random",)),
    (re.compile(r"(\S+ )?step \d+\.(text|calls\[\d+\]\.(raw_)?arguments.*)"), ("seen",)),
)
_NOT_GIVEN = ("id", "description", "source", "tags", "checks", "answer", "faults", "scripts")
"""Prose for the reader, and what is looked at as checks or steps. The rest goes to the subject."""


def placeholder_problems(item: Item, by_handlers: Collection[str]) -> list[str]:
    """`by_handlers` has patterns for the names that the item's handlers can draw."""
    reader = _Reader(item, by_handlers)
    found = list(reader.problems([*reader.given, *_texts(item.checks, "checks")]))
    # A derived script repeats its checks, and would repeat their faults.
    return found or list(reader.script_problems())


class _Reader:
    def __init__(self, item: Item, by_handlers: Collection[str]) -> None:
        self.item, self.drawn = item, set(by_handlers)
        given = {key: value for key, value in written(item).items() if key not in _NOT_GIVEN}
        self.given = [each for key, value in given.items() for each in _texts(value, key)]
        for place, text in self.given:
            if "random" in self._filled(place):
                found = PLACEHOLDER.findall(text)
                self.drawn |= {re.escape(name) for kind, name in found if kind == "random"}

    def problems(self, texts: Iterable[tuple[str, str]]) -> Iterator[str]:
        for place, text in texts:
            for match in _ATTEMPT.finditer(text):
                if problem := self._problem(match, self._filled(place)):
                    yield f"{place}: {problem}"

    def script_problems(self) -> Iterator[str]:
        for script, steps in self.item.written_scripts.items():
            for number, step in enumerate(steps, 1):
                place = f"{'' if script == MAIN else script + ' '}step {number}"
                yield from self.problems(_texts(step, place))
                for name in (step.when.seen, step.when.unseen) if step.when else ():
                    if name is not None and (problem := self._undrawn(name)):
                        yield f"{place}.when: {problem}"

    def _filled(self, place: str) -> tuple[str, ...]:
        if any(re.fullmatch(each.filled, place) for each in self.item.features):
            return ("random",)
        return next((kinds for pattern, kinds in _FILLED if pattern.fullmatch(place)), ())

    def _problem(self, match: re.Match[str], filled: tuple[str, ...]) -> str | None:
        written, word, name = match[0], match[2].lower(), match[4].strip()
        if match[2] in filled and PLACEHOLDER.fullmatch(written):
            return None if word == "args" else self._undrawn(name)
        kind = "random" if SequenceMatcher(None, word, "random").ratio() >= 0.8 else word
        if not self._is_meant(match, kind, name, filled):
            return None
        if kind in filled:
            right = "{{" + kind + "." + (re.sub(r"[. ]+", "_", name) or "NAME") + "}}"
            return f"{written} is not a placeholder, and would stay as it is; write {right}"
        if filled and kind != "args":
            return f"{written} is not filled here; write {{{{{filled[-1]}.{name}}}}}"
        return f"{written} is not filled here; write the value itself"

    def _is_meant(
        self, match: re.Match[str], kind: str, name: str, filled: tuple[str, ...]
    ) -> bool:
        """Code and other templates have braces and `args` too, and an item may carry them."""
        doubled = bool(match[1])
        if kind in ("random", "seen"):
            return doubled or (match[3] == "." and not self._undrawn(name))
        if kind != "args" or not doubled:
            return False
        if kind in filled:
            return any(name in declared(tool.parameters) for tool in self.item.tools)
        return not any(match[0] in text for _, text in self.given)

    def _undrawn(self, name: str) -> str | None:
        if any(re.fullmatch(pattern, name) for pattern in self.drawn):
            return None
        names = (pattern.replace("\\", "") for pattern in self.drawn)
        return f"nothing in this item draws the random value {name!r}; {suggest(name, names)}"


def _texts(value: Any, place: str) -> Iterator[tuple[str, str]]:
    """Each text with a brace in it, by its place."""
    if isinstance(value, str):
        if "{" in value:
            yield place, value
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _texts(member, f"{place}.{key}")
    elif isinstance(value, list | tuple):
        for number, member in enumerate(value):
            yield from _texts(member, f"{place}[{number}]")
    elif is_dataclass(value):
        yield from _texts({f.name: getattr(value, f.name) for f in fields(value)}, place)
