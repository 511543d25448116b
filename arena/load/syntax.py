"""Names the usual causes of a parser's error. Nothing here makes a wrong file readable."""

import json
import re
from typing import NamedTuple

_CURLY = "“”„‟‘’"
_FENCE = re.compile(r"^[ \t]*(```|~~~)", re.MULTILINE)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_CLOSED_BY_CURLY = re.compile(r"[^“”„]*+([“”])\s*(?:[,:=}\]]|$)")
_TOML_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)$")

_A_FENCE = "a Markdown fence; delete the fence lines, and any text outside them"
_CURLY_QUOTE = 'a curly quote; put straight ones (") around keys and strings'
_TRAILING_COMMA = "a trailing comma; delete it"
_OPENINGS = {
    ("//", "/*", "#"): "a comment, which JSON does not allow; delete it",
    ("'",): 'a single quote; put double ones (") around keys and strings',
    ("True", "False", "None"): "a word of Python's; write true, false or null",
}


class Mistake(NamedTuple):
    line: int
    column: int
    text: str
    """The cause, and its cure."""


def fence_in(text: str) -> Mistake | None:
    """For JSON, in which no string spans lines. A chat's words often come before the fence."""
    found = _FENCE.search(text)
    return _at(text, found.start(1), _A_FENCE) if found else None


def json_mistake(error: json.JSONDecodeError) -> Mistake | None:
    text, at = error.doc, error.pos
    if found := fence_in(text) or _curly_quote(text, at):
        return found
    for openings, cause in _OPENINGS.items():
        if text.startswith(openings, at):
            return _at(text, at, cause)
    # Python points at the bracket until 3.13, and from then on at the comma.
    before = text[:at].rstrip()
    if text.startswith(("]", "}"), at) and before.endswith(","):
        return _at(text, len(before) - 1, _TRAILING_COMMA)
    if re.match(r",\s*(?:[\]}]|\Z)", text[at:]) and not before.endswith((":", ",", "[", "{")):
        return _at(text, at, _TRAILING_COMMA)
    return None


def toml_mistake(text: str, error: Exception) -> Mistake | None:
    at = len(text)
    if place := _TOML_PLACE.search(str(error)):
        earlier = text.split("\n")[: int(place[1]) - 1]
        at = sum(len(line) + 1 for line in earlier) + int(place[2]) - 1
    # A string of several lines may hold a fence by right.
    fence = _FENCE.search(text, text.rfind("\n", 0, at) + 1)
    if fence and not re.search("\"\"\"|'''", text[at : fence.start()]):
        in_string = any(text.count(mark, 0, at) % 2 for mark in ('"""', "'''"))
        if fence.start() <= at or not in_string:
            return _at(text, fence.start(1), _A_FENCE)
    return _curly_quote(text, at)


def _curly_quote(text: str, at: int) -> Mistake | None:
    """One that should open a string stops the parser. One that should close it is read past."""
    if text.startswith(tuple(_CURLY), at):
        return _at(text, at, _CURLY_QUOTE)
    start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
    strings = _STRING.finditer(text, start, len(text) if end < 0 else end)
    for string in [each for each in strings if each.start() <= at][-2:]:
        if string.end() >= at and (closed := _CLOSED_BY_CURLY.match(string[0])):
            return _at(text, string.start() + closed.start(1), _CURLY_QUOTE)
    return None


def _at(text: str, at: int, cause: str) -> Mistake:
    return Mistake(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at), cause)
