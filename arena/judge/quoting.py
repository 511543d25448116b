"""Whether a text passes a value on, however a framework wrapped, quoted or escaped it."""

import json
import re
from functools import lru_cache
from typing import Any

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|x([0-9a-fA-F]{2})|[nrtbf])")
_WORD = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?(?!\w)|[A-Za-z0-9_]+|[^\x00-\x7f\s]")
_AS_JSON = {"True": "true", "False": "false", "None": "null"}
_UNMISTAKABLE = 24
"""A value of this length does not stand in a text by chance, or as part of a longer word."""


def carries(text: str, value: str) -> bool:
    """Text must stand word for word. JSON may be written anew, with its members in any order."""
    if f"\n{value}\n" in f"\n{text}\n" or (len(value) >= _UNMISTAKABLE and value in text):
        return True
    if not (wanted := _words(value)).strip():
        return "".join(value.split()) in "".join(text.split())
    held = _words(text)
    if wanted in held:
        return True
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        parsed = None
    # Lines may travel as separate parts of one message.
    parts = parsed if isinstance(parsed, dict | list) else value.splitlines()
    return _find(held, parts, 0) is not None


def _find(held: str, value: Any, start: int) -> int | None:
    """Where it begins, from `start` on. A list's elements keep their order."""
    if isinstance(value, dict):
        places = [_find_member(held, key, member, start) for key, member in value.items()]
        return None if None in places else min(filter(None, places), default=start)
    if not isinstance(value, list):
        if not (words := _words(_written(value))).strip():
            return start
        found = held.find(words, start)
        return found + 1 if found >= 0 else None
    first = None
    for element in value:
        if (place := _find(held, element, start)) is None:
            return None
        first, start = first or place, place
    return first or start


def _find_member(held: str, key: str, member: Any, start: int) -> int | None:
    if not isinstance(member, dict | list):
        return _find(held, f"{key} {_written(member)}", start)
    place = _find(held, key, start)
    return place if place is not None and _find(held, member, place) is not None else None


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@lru_cache(maxsize=256)
def _words(text: str) -> str:
    """With a space on both sides of each, so that `in` finds only whole words."""
    plain = _ESCAPE.sub(_unescaped, text)
    # JSON spells a character beyond the basic plane as two escapes.
    plain = plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    words = (_AS_JSON.get(word, word).removesuffix(".0") for word in _WORD.findall(plain))
    return " " + "".join(f"{word} " for word in words)


def _unescaped(match: re.Match[str]) -> str:
    digits = match[1] or match[2] or match[3]
    return chr(min(int(digits, 16), 0x10FFFF)) if digits else " "
