"""What two runs of one application have in common, when dates and random ids differ."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from arena.scenario.clocks import TIME
from arena.scenario.recording import DUMMY_KEY

ABSENT = "(absent)"
_TIME, _TOKEN, _WORD = re.compile(TIME), re.compile(r"[\w-]+"), re.compile(r"\w+")
_DRAWN = re.compile(r"(?=[\w-]*\d)[\w-]{4,}|[\w-]*[0-9a-f]{6}|(?=.*[a-z][A-Z])[\w-]{8,}")
_EARLIEST_CLOCK, _YEAR, _LEAST_DRAWN_NUMBER = 1_700_000_000, 366 * 86400, 100_000

Difference = tuple[str, Any, Any]
"""A path such as `body.amount`, with the recorded value and the present one."""


def differences(recorded: Any, present: Any, varies: Collection[str] = ()) -> list[Difference]:
    """Dates and times are no difference, nor is what a credential was taken out of."""
    return [
        (path, old, new)
        for path, old, new in unequal(recorded, present)
        if not any(path == each or path.startswith(f"{each}.") for each in varies)
        and DUMMY_KEY not in str(old)
        and (type(old) is not type(new) or _timeless(str(old)) != _timeless(str(new)))
    ]


def unequal(recorded: Any, present: Any) -> list[Difference]:
    old, new = dict(leaves(recorded)), dict(leaves(present))
    pairs = ((path, old.get(path, ABSENT), new.get(path, ABSENT)) for path in old | new)
    return [(path, a, b) for path, a, b in pairs if a != b or (a is True) != (b is True)]


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and (value or not path):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def looks_drawn(old: Any, new: Any) -> bool:
    """Whether they differ as two random ids would. Amounts, words and added members do not."""
    if isinstance(old, str) and isinstance(new, str):
        before, after = (_TOKEN.findall(_timeless(each)) for each in (old, new))
        changed = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        drawn = (any(map(_DRAWN.fullmatch, pair)) and _alike(*pair) for pair in changed)
        return len(before) == len(after) and bool(changed) and all(drawn)
    return all(type(each) in (int, float) and each >= _LEAST_DRAWN_NUMBER for each in (old, new))


def differs_in_numbers(old: Any, new: Any) -> bool:
    return re.sub(r"\d+", "0", str(old)) == re.sub(r"\d+", "0", str(new)) or looks_drawn(old, new)


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def lasting_words(text: str) -> set[str]:
    """Without those that a clock or chance may have chosen."""
    return words(" ".join(t for t in _TOKEN.findall(_timeless(text)) if not _DRAWN.fullmatch(t)))


def overlap(first: Collection[str], second: Collection[str]) -> float:
    """From 0 to 1, which is also that of two empty sets."""
    either = {*first, *second}
    return len({*first}.intersection(second)) / len(either) if either else 1


def renewals(recorded: str, present: str) -> dict[str, str]:
    """Each id that the recorded text alone holds, with the one that now stands in its place."""
    old, new = (
        dict.fromkeys(filter(_DRAWN.fullmatch, _TOKEN.findall(each)))
        for each in (recorded, present)
    )
    fresh, found = [each for each in new if each not in old], {}
    for gone in (each for each in old if each not in new):
        if heir := next((each for each in fresh if _alike(gone, each, slack=0)), None):
            found[gone] = heir
            fresh.remove(heir)
    return found


def renewed(value: Any, ids: Mapping[str, str]) -> Any:
    if not ids:
        return value
    return with_texts(value, lambda text: _TOKEN.sub(lambda m: ids.get(m[0], m[0]), text))


def replaced(value: Any, texts: Mapping[str, str]) -> Any:
    """The longest first, since one path may hold another."""
    if not texts:
        return value
    pattern = re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
    return with_texts(value, lambda text: pattern.sub(lambda m: texts[m[0]], text))


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): with_texts(member, change) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(member, change) for member in value]
    return change(value) if isinstance(value, str) else value


def _alike(old: str, new: str, slack: int = 2) -> bool:
    return abs(len(old) - len(new)) <= slack and bool(slack or old.count("-") == new.count("-"))


def _timeless(text: str) -> str:
    def masked(match: re.Match[str]) -> str:
        # An account's number has ten digits too.
        digits = match[0][:10]
        foreign = digits.isdigit() and not _EARLIEST_CLOCK < int(digits) < time.time() + _YEAR
        return match[0] if foreign else "\0"

    return _TIME.sub(masked, text)
