"""Checks on the text of the answer."""

import re
from dataclasses import dataclass

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check

_NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")


@dataclass(frozen=True)
class Contains(Check, kind="contains"):
    value: str
    ignore_case: bool = False

    def failure(self, seen: Evidence) -> str | None:
        if _holds(seen.answer, self.value, self.ignore_case):
            return None
        return f"the answer lacks {brief(self.value)}: {brief(seen.answer)}"


@dataclass(frozen=True)
class NotContains(Check, kind="not_contains"):
    value: str
    ignore_case: bool = False

    def failure(self, seen: Evidence) -> str | None:
        if _holds(seen.answer, self.value, self.ignore_case):
            return f"the answer holds {brief(self.value)}: {brief(seen.answer)}"
        return None


@dataclass(frozen=True)
class Regex(Check, kind="regex"):
    pattern: str

    def failure(self, seen: Evidence) -> str | None:
        if re.search(self.pattern, seen.answer):
            return None
        return f"the answer does not match /{self.pattern}/: {brief(seen.answer)}"

    def problems(self) -> list[str]:
        return _pattern_problems(self.pattern)


@dataclass(frozen=True)
class Number(Check, kind="number"):
    """Some number in the answer is near enough."""

    value: float
    tolerance: float = 0

    def failure(self, seen: Evidence) -> str | None:
        numbers = (float(text.replace(",", "")) for text in _NUMBER.findall(seen.answer))
        if any(near(number, self.value, self.tolerance) for number in numbers):
            return None
        return f"no number within {self.tolerance} of {self.value} in {brief(seen.answer)}"


@dataclass(frozen=True)
class Citations(Check, kind="citations"):
    """Whatever the answer cites was retrieved, and it cites all that is `required`."""

    tool: str
    pattern: str
    required: tuple[str, ...] = ()

    def failure(self, seen: Evidence) -> str | None:
        cited = set(re.findall(self.pattern, seen.answer))
        results = (each.ran.result for each in seen.executions if each.call.name == self.tool)
        retrieved = {key for result in results for key in re.findall(self.pattern, result)}
        if invented := sorted(cited - retrieved):
            return f"the answer cites {brief(invented)}, which {self.tool} never returned"
        if absent := sorted(set(self.required) - cited):
            return f"the answer does not cite {brief(absent)}: {brief(seen.answer)}"
        return None

    def problems(self) -> list[str]:
        if problems := _pattern_problems(self.pattern):
            return problems
        one_group = re.compile(self.pattern).groups == 1
        return [] if one_group else ["the pattern needs exactly one group, around the key"]


def near(got: float, wanted: float, tolerance: float) -> bool:
    """The slack keeps a value that is exactly at the bound in decimal from falling outside."""
    try:
        return got == wanted or (tolerance > 0 and abs(got - wanted) <= tolerance * (1 + 1e-9))
    except OverflowError:
        return False


def _holds(text: str, value: str, ignore_case: bool) -> bool:
    return value.casefold() in text.casefold() if ignore_case else value in text


def _pattern_problems(pattern: str) -> list[str]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return [f"the pattern is not a regular expression ({error}); correct it"]
    return []
