"""A tool's name, description and schema, read off a Python function."""

import dataclasses
import enum
import inspect
import re
from collections.abc import Callable
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from arena.errors import UsageError

INJECTED = ("state", "random")
"""Parameters that the tool server fills in, unless the tool's schema declares them."""

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_SECTION = re.compile(r"^(?:Args|Arguments|Parameters|Returns|Raises):\s*$|^:(?=param )", re.M)
_PARAMETER = re.compile(r"^(?:[ \t]+|:param )(\w+)(?: \(.*?\))?: (.*(?:\n {5,}(?!\w+: ).*)*)", re.M)


def describe_function(
    function: Callable[..., Any], place: str, with_schema: bool
) -> dict[str, Any]:
    docstring = inspect.getdoc(function) or ""
    summary = _SECTION.split(docstring)[0]
    found: dict[str, Any] = {"name": getattr(function, "__name__", "")}
    if summary.strip():
        found["description"] = summary.strip()
    if with_schema:
        notes = {name: " ".join(text.split()) for name, text in _PARAMETER.findall(docstring)}
        try:
            found["parameters"] = _parameters(function, notes)
        except (TypeError, NameError, RecursionError) as error:
            cure = "change the hint, or give the tool `parameters`"
            raise UsageError(f"{place}: {found['name']}: {error}; {cure}") from None
    return found


def _parameters(function: Callable[..., Any], notes: dict[str, str]) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in INJECTED and hints.get(name) not in _TYPES:
            continue
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise TypeError(f"*{name} has no schema")
        if name not in hints:
            raise TypeError(f"the parameter {name!r} has no type hint")
        properties[name] = _schema(hints[name])
        if name in notes:
            properties[name]["description"] = notes[name]
        if parameter.default is parameter.empty:
            required.append(name)
        elif type(parameter.default) in _TYPES and parameter.default is not None:
            properties[name]["default"] = parameter.default
    return {"type": "object", "properties": properties, "required": required}


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any:
        return {}
    if hint in _TYPES:
        return {"type": _TYPES[hint]}
    if origin is Annotated:
        notes = [note for note in arguments[1:] if isinstance(note, str)]
        return _schema(arguments[0]) | ({"description": notes[0]} if notes else {})
    if origin is Literal:
        kinds = {_TYPES.get(type(value)) for value in arguments}
        return ({"type": kinds.pop()} if len(kinds) == 1 else {}) | {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(option) for option in arguments]}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0]) if arguments else {}}
    if origin is dict:
        values = _schema(arguments[1]) if arguments else {}
        return {"type": "object"} | ({"additionalProperties": values} if values else {})
    if is_typeddict(hint):
        members = {name: _schema(member) for name, member in get_type_hints(hint).items()}
        required = [name for name in members if name in hint.__required_keys__]
        return {"type": "object", "properties": members, "required": required}
    advice = ""
    if isinstance(hint, enum.EnumType) or dataclasses.is_dataclass(hint):
        advice = " (handlers get plain JSON, so use Literal or TypedDict)"
    raise TypeError(f"the type {getattr(hint, '__name__', hint)} has no JSON form{advice}")
