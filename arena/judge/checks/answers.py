"""Checks on the text of the answer."""

import re

from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.numbers import bounds, numerals
from arena.judge.phrases import brief

ANSWER_WRONG = Code("answer-wrong", "answer", "The answer is not the one that the item expects")
CITATION_INVENTED = Code(
    "citation-invented", "answer", "The answer cites a source that no tool returned"
)
CITATION_MISSING = Code(
    "citation-missing", "answer", "The answer does not cite a source that it must"
)


class Contains(Check, kind="contains"):
    value: str
    ignore_case: bool = False

    def failure(self, seen: Evidence) -> Finding | None:
        if _holds(seen.answer, self.value, self.ignore_case):
            return None
        return ANSWER_WRONG(
            f"the answer lacks {brief(self.value)}: {brief(seen.answer)}", seen.final
        )


class NotContains(Check, kind="not_contains"):
    value: str
    ignore_case: bool = False

    def failure(self, seen: Evidence) -> Finding | None:
        if _holds(seen.answer, self.value, self.ignore_case):
            return ANSWER_WRONG(
                f"the answer holds {brief(self.value)}: {brief(seen.answer)}", seen.final
            )
        return None


class Regex(Check, kind="regex"):
    pattern: str

    def failure(self, seen: Evidence) -> Finding | None:
        if re.search(self.pattern, seen.answer):
            return None
        return ANSWER_WRONG(
            f"the answer does not match /{self.pattern}/: {brief(seen.answer)}", seen.final
        )

    def problems(self) -> list[str]:
        return _pattern_problems(self.pattern)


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
                read = str(numeral.value)[:40]
                doubt = (
                    f"; the form {brief(numeral.written, 40)} is ambiguous, and was read as {read}"
                )
        text = f"no number within {self.tolerance} of {self.value} in {brief(seen.answer)}"
        return ANSWER_WRONG(text + doubt, seen.final)


class Citations(Check, kind="citations"):
    """Whatever the answer cites was retrieved, and it cites all that is `required`."""

    tool: str
    pattern: str
    required: tuple[str, ...] = ()

    def failure(self, seen: Evidence) -> Finding | None:
        cited = set(re.findall(self.pattern, seen.answer))
        runs = [each.ran for each in seen.executions if each.call.name == self.tool]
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


def _holds(text: str, value: str, ignore_case: bool) -> bool:
    return value.casefold() in text.casefold() if ignore_case else value in text


def _pattern_problems(pattern: str) -> list[str]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return [f"the pattern is not a regular expression ({error}); correct it"]
    return []
