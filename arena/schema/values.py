"""JSON's view of Python values: their types, their equality and how a message shows them."""

import json
import math
from fractions import Fraction
from typing import Any

TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
_KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    str: "string",
    list: "array",
    tuple: "array",
    dict: "object",
}
_SHOWN_LENGTH = 80


def type_of(value: Any) -> str | None:
    """The narrowest JSON type, or None for what JSON cannot hold, such as NaN."""
    if kind := _KINDS.get(type(value)):
        return kind
    if isinstance(value, float):
        return ("integer" if value.is_integer() else "number") if math.isfinite(value) else None
    return next((kind for base, kind in _KINDS.items() if isinstance(value, base)), None)


def is_number(value: Any) -> bool:
    return type_of(value) in ("integer", "number")


def is_multiple(value: float, divisor: float) -> bool:
    """Judged on the decimals as written: in binary, 0.07 is no multiple of 0.01."""
    return _as_written(value) % _as_written(divisor) == 0


def _as_written(number: float) -> Fraction:
    return Fraction(number if isinstance(number, int) else repr(number))


def same_json(a: Any, b: Any) -> bool:
    """Equal in value and type: true is not 1, but 5 is 5.0."""
    pending = [(a, b)]
    while pending:
        left, right = pending.pop()
        kind = type_of(left)
        if kind != type_of(right):
            return False
        if kind == "array":
            if len(left) != len(right):
                return False
            pending.extend(zip(left, right, strict=True))
        elif kind == "object":
            if left.keys() != right.keys():
                return False
            pending.extend((left[key], right[key]) for key in left)
        elif left != right:
            return False
    return True


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _SHOWN_LENGTH else text[: _SHOWN_LENGTH - 3] + "..."


def below(path: str, key: str | int) -> str:
    """The path of a member, as in `$.lines[0].sku`."""
    if isinstance(key, str) and key.isidentifier():
        return f"{path}.{key}"
    return f"{path}[{key if type(key) is int else shown(key)}]"
