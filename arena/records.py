"""Plain data to dataclasses and back. The annotations are the file format."""

import json
import math
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from arena.errors import UsageError, suggest

T = TypeVar("T")
NOT_A_KEY = {"key": False}
"""As a field's metadata: `build` does not take it from the data."""

_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "an object",
    tuple: "a list",
    NoneType: "null",
}


def build(kind: type[T], data: Any, place: str, path: str = "") -> T:
    """Raises one UsageError that holds every problem, each with `place` and the key's path."""
    problems: list[str] = []
    built: T = _convert(kind, data, path, problems)
    if problems:
        raise UsageError(*(f"{place}: {problem}" for problem in problems))
    return built


def plain(value: Any) -> Any:
    """The inverse of `build`, as a `default` for json.dumps. Defaults are left out."""
    kind: type = type(value)
    return {
        name: member
        for name, default in _defaults(kind)
        if (member := getattr(value, name)) != default
    }


dumps = json.JSONEncoder(default=plain, check_circular=False, separators=(",", ":")).encode


@cache
def _defaults(kind: type) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in fields(kind)]


@cache
def _members(kind: type) -> dict[str, tuple[Any, Field[Any]]]:
    hints = get_type_hints(kind)
    keys = (field for field in fields(kind) if field.metadata != NOT_A_KEY)
    return {field.name: (hints[field.name], field) for field in keys}


def _convert(kind: Any, value: Any, path: str, problems: list[str]) -> Any:
    if kind is Any:
        return value
    options = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    for option in options:
        if _fits(option, value):
            return _convert_members(option, value, path, problems)
    wanted = " or ".join(_describe(option) for option in options if option is not NoneType)
    found = json.dumps(value, default=str, ensure_ascii=False)
    found = found if len(found) <= 60 else found[:57] + "..."
    problems.append(f"{path or 'this'} must be {wanted}, not {found}")
    return None


def _fits(kind: Any, value: Any) -> bool:
    if type(value) is kind and kind is not float:
        return True
    if kind is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    origin = get_origin(kind)
    if origin is Literal:
        return any(type(value) is type(choice) and value == choice for choice in get_args(kind))
    if origin is tuple:
        return isinstance(value, list | tuple)
    return isinstance(value, dict) and (origin is dict or is_dataclass(kind))


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(json.dumps(choice) for choice in get_args(kind))
    return _NAMES.get(get_origin(kind) or kind, "an object")


def _convert_members(kind: Any, value: Any, path: str, problems: list[str]) -> Any:
    prefix = f"{path}." if path else ""
    if isinstance(value, list | tuple):
        element = get_args(kind)[0]
        return tuple(_convert(element, v, f"{path}[{n}]", problems) for n, v in enumerate(value))
    if not isinstance(value, dict):
        return value
    if get_origin(kind) is dict:
        element = get_args(kind)[1]
        return {key: _convert(element, v, prefix + key, problems) for key, v in value.items()}
    members, before, given = _members(kind), len(problems), {}
    for key, member in value.items():
        if key in members:
            given[key] = _convert(members[key][0], member, prefix + key, problems)
        else:
            problems.append(f"unknown key {prefix + key!r}; {suggest(key, members)}")
    for key, (_, field) in members.items():
        if key not in value and field.default is MISSING and field.default_factory is MISSING:
            problems.append(f"{prefix + key!r} is missing; add it")
    return kind(**given) if len(problems) == before else None
