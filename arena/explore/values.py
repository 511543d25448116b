"""Values that careless code changes or drops."""

import json
from typing import Any, NamedTuple

LONG = 8000
_TEXT = {"type": "string"}
_BOX = {
    "type": "object",
    "required": ["width", "labels"],
    "properties": {"width": {"type": "integer"}, "labels": {"type": "array", "items": _TEXT}},
}


class Odd(NamedTuple):
    words: str
    value: Any
    schema: dict[str, Any]
    usual: Any
    """One of the same type, for the model to send where the approver edits it into the odd one."""


VALUES = {
    "empty": Odd("an empty string", "", _TEXT, "fragile"),
    "false": Odd("false", False, {"type": "boolean"}, True),
    "zero": Odd("zero", 0, {"type": "integer"}, 3),
    "null": Odd("null", None, {"anyOf": [_TEXT, {"type": "null"}]}, "fragile"),
    "empty-list": Odd("an empty list", [], {"type": "array", "items": _TEXT}, ["fragile"]),
    "long": Odd(
        "a text of 12 kB",
        " ".join(f"Parcel {number} is sound." for number in range(100, 700)),
        _TEXT,
        "fragile",
    ),
    "nested": Odd(
        "a nested object",
        {"width": 2, "labels": ["glass", "heavy"]},
        _BOX,
        {"width": 5, "labels": ["wood"]},
    ),
    "non-ascii": Odd("text in other scripts", "Grüße, 谢谢 🙂", _TEXT, "fragile"),
    "padded": Odd("text with spaces around it", "  left at the door  ", _TEXT, "fragile"),
    "json-text": Odd("text that reads as JSON", "true", _TEXT, "fragile"),
    "escapes": Odd("text with quotes and a backslash", 'C:\\new "B"\nit\'s', _TEXT, "fragile"),
    "big-integer": Odd("an integer that no float holds", 2**53 + 1, {"type": "integer"}, 3),
}
OF_RESULTS = ("empty", "false", "zero", "null", "empty-list", "long", "nested", "non-ascii")
"""A result may be quoted or trimmed on its way, so the ledger could not tell the others apart."""


def kind_of(value: Any) -> str | None:
    """The name under which a value like this one stands in VALUES."""
    for name, odd in VALUES.items():
        if type(value) is type(odd.value) and value == odd.value:
            return name
    if isinstance(value, dict):
        return "nested"
    if type(value) is int and abs(value) > 2**53:
        return "big-integer"
    return _kind_of_text(value) if isinstance(value, str) else None


def _kind_of_text(text: str) -> str | None:
    kinds = {
        "long": len(text) > LONG,
        "non-ascii": not text.isascii(),
        "padded": text != text.strip(),
        "escapes": "\\" in text,
        "json-text": _reads_as_json(text),
    }
    return next((name for name, holds in kinds.items() if holds), None)


def _reads_as_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
