"""What a handler returns, as the text of a tool's result."""

import dataclasses
import datetime
import json
import math
import re
from collections.abc import Collection, Mapping, Set
from enum import Enum
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")


class NoJsonForm(Exception):
    """Says which part of the result, and what it is."""


def result_text(value: Any) -> str:
    """Text goes as it is, and anything else as JSON."""
    if isinstance(value, str):
        return str.__str__(value)  # Of an enum that is also text, its value.
    try:
        return json.dumps(_plain(value, "result"), ensure_ascii=False)
    except NoJsonForm:
        raise
    except RecursionError:
        raise NoJsonForm("result holds itself, or is nested too deep") from None
    except Exception as error:  # A model's own serializer may refuse in any way.
        raise NoJsonForm(f"{type(error).__name__}: {error}") from None


def _plain(value: Any, place: str) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, place)
    if isinstance(value, float) and not math.isfinite(value):
        raise NoJsonForm(f"{place} is {value}")
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            raise NoJsonForm(f"{place} is bytes that are not UTF-8") from None
    if (data := _unpacked(value)) is not value:
        return _plain(data, place)
    if isinstance(value, Mapping):
        return {_key(k, place): _plain(v, f"{place}[{k!r}]") for k, v in value.items()}
    # A Decimal, a UUID or a path has a text of its own. So has a table, whose members are not it.
    has_text = any("__str__" in vars(each) for each in type(value).__mro__[:-1])
    if has_text and not isinstance(value, list | tuple | Set):
        if not _ADDRESS.search(text := str(value)):
            return text
    elif isinstance(value, Collection):
        members = [_plain(each, f"{place}[{index}]") for index, each in enumerate(value)]
        # The order of a set changes from one process to the next, which `diff` would show.
        return sorted(members, key=_order) if isinstance(value, set | frozenset) else members
    raise NoJsonForm(f"{place} is of the type {type(value).__name__}")


def _unpacked(value: Any) -> Any:
    """The data of a record or an array. The libraries are known by their methods."""
    kind = type(value)
    if hasattr(kind, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(kind, "__fields__") and hasattr(kind, "json"):  # Pydantic 1
        return json.loads(value.json())
    if dataclasses.is_dataclass(kind):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(kind)}
    if hasattr(kind, "__attrs_attrs__"):
        return {each.name: getattr(value, each.name) for each in kind.__attrs_attrs__}
    return value.tolist() if hasattr(kind, "tolist") else value


def _key(key: Any, place: str) -> Any:
    if isinstance(plain := _plain(key, f"a key of {place}"), list | dict):
        raise NoJsonForm(f"a key of {place} is of the type {type(key).__name__}")
    return plain


def _order(member: Any) -> tuple[float, str]:
    return (member, "") if isinstance(member, int | float) else (math.inf, json.dumps(member))
