"""Checks on the text of the answer."""

import re

from arena.judge.checks.fitting import called, empty, negative
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.numbers import bounds, numerals
from arena.judge.phrases import brief
from arena.scenario.items import Item

ANSWER_WRONG = Code("answer-wrong", "answer", "The answer is not the one that the item expects")
CITATION_INVENTED = Code(
    "citation-invented", "answer", "The answer cites a source that no tool returned"
)
CITATION_MISSING = Code(
    "citation-missing", "answer", "The answer does not cite a source that it must"
)

_LOOKS_AROUND = re.compile(r"\(\?<?[=!]|\(\?\(|\\[bB]")
_ALL_BETWEEN_ANCHORS = re.compile(r"(\(\?[a-z]*[sm][a-z]*\)(\^)\.|(\^|\\A)\[\\s\\S\])\*\??\$")


class _TextCheck(Check):
    value: str
    ignore_case: bool = False

    def problems(self) -> list[str]:
        return empty(value=self.value)

    def _is_in(self, text: str) -> bool:
        return self.value.casefold() in text.casefold() if self.ignore_case else self.value in text


class Contains(_TextCheck, kind="contains"):
    def failure(self, seen: Evidence) -> Finding | None:
        return None if self._is_in(seen.answer) else _wrong(seen, f"lacks {brief(self.value)}")


class NotContains(_TextCheck, kind="not_contains"):
    def failure(self, seen: Evidence) -> Finding | None:
        return _wrong(seen, f"holds {brief(self.value)}") if self._is_in(seen.answer) else None


class Regex(Check, kind="regex"):
    pattern: str

    def failure(self, seen: Evidence) -> Finding | None:
        found = re.search(self.pattern, seen.answer)
        return None if found else _wrong(seen, f"does not match /{self.pattern}/")

    def problems(self) -> list[str]:
        if (problems := _pattern_problems(self.pattern)) or not _matches_anything(self.pattern):
            return problems
        return ["the pattern matches any answer; make it demand something"]


class Number(Check, kind="number"):
    """Some number in the answer is near enough."""

    value: float
    tolerance: float = 0

    def failure(self, seen: Evidence) -> Finding | None:
        low, high = bounds(self.value, self.tolerance)
        doubt = ""
        for numeral in numerals(seen.answer):
            if low <= numeral.value <= high:
                return None
            if not doubt and any(low <= other <= high for other in numeral.others):
                form, read = brief(numeral.written, 40), str(numeral.value)[:40]
                doubt = f"; the form {form} is ambiguous, and was read as {read}"
        text = f"no number within {self.tolerance} of {self.value} in {brief(seen.answer)}"
        return ANSWER_WRONG(text + doubt, seen.final)

    def problems(self) -> list[str]:
        return negative(tolerance=self.tolerance)


class Citations(Check, kind="citations"):
    """Whatever the answer cites was retrieved, and it cites all that is `required`."""

    tool: str
    pattern: str
    required: tuple[str, ...] = ()

    def failure(self, seen: Evidence) -> Finding | None:
        cited = set(re.findall(self.pattern, seen.answer))
        runs = [each.ran for each in seen.runs_of(self.tool)]
        retrieved = {key for ran in runs for key in re.findall(self.pattern, ran.result)}
        if invented := sorted(cited - retrieved):
            text = f"the answer cites {brief(invented)}, which {self.tool} never returned"
            return CITATION_INVENTED(text, *runs, seen.final)
        if absent := sorted(set(self.required) - cited):
            text = f"the answer does not cite {brief(absent)}: {brief(seen.answer)}"
            return CITATION_MISSING(text, seen.final)
        return None

    def problems(self) -> list[str]:
        if problems := _pattern_problems(self.pattern):
            return problems
        one_group = re.compile(self.pattern).groups == 1
        return [] if one_group else ["the pattern needs exactly one group, around the key"]

    def misfits(self, item: Item) -> list[str]:
        return called(item, self.tool)


def _wrong(seen: Evidence, how: str) -> Finding:
    return ANSWER_WRONG(f"the answer {how}: {brief(seen.answer)}", seen.final)


def _pattern_problems(pattern: str) -> list[str]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return [f"the pattern is not a regular expression ({error}); correct it"]
    return []


def _matches_anything(pattern: str) -> bool:
    """What matches no text matches at one end of any text, unless it looks at its surroundings."""
    if _ALL_BETWEEN_ANCHORS.fullmatch(pattern):
        return True
    bare = pattern.replace("[^", "[")
    both_ends = re.search(r"\^|\\A", bare) and re.search(r"\$|\\[Zz]", bare)
    return not (both_ends or _LOOKS_AROUND.search(pattern)) and re.search(pattern, "") is not None
