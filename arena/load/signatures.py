"""A tool's name, description and schema, read off a Python function."""

import dataclasses
import enum
import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from arena.errors import UsageError

Handler = Callable[..., Any]
INJECTED = {"state": "state", "random": "random", "trial_state": "state", "trial_random": "random"}
"""Parameters that the tool server fills in, unless the tool's schema declares them, each with what
it gets. The long names are for a tool with an argument of the short one."""

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_SECTION = re.compile(
    r"^(?:Args|Arguments|Parameters|Returns|Raises):\s*$|^:(?:param|returns?)\b", re.M
)
_ARGS = re.compile(r"^(?:Args|Arguments|Parameters):[ \t]*\n((?:[ \t]+.*\n?|\n)*)", re.M)
_ENTRY = re.compile(r"^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.M)
_SPHINX_ENTRY = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t]+.*)*)", re.M)
_MAPPINGS = (dict, Mapping, MutableMapping)
_UNREADABLE = (TypeError, ValueError, NameError, AttributeError, SyntaxError, RecursionError)


def describe_function(function: Handler, place: str, with_schema: bool) -> dict[str, Any]:
    docstring = inspect.getdoc(function) or ""
    found: dict[str, Any] = {"name": getattr(function, "__name__", "")}
    if summary := _SECTION.split(docstring)[0].strip():
        found["description"] = summary
    if with_schema:
        try:
            found["parameters"] = _parameters(function, _notes(docstring))
        except _UNREADABLE as error:
            cure = "change the hint, or give the tool `parameters`"
            raise UsageError(f"{place}: {found['name']}: {error}; {cure}") from None
    return found


def _notes(docstring: str) -> dict[str, str]:
    """Each parameter's description, in Google's style or in Sphinx's."""
    section = textwrap.dedent("".join(_ARGS.findall(docstring)))
    entries = [*_ENTRY.findall(section), *_SPHINX_ENTRY.findall(docstring)]
    return {name: " ".join(text.split()) for name, text in entries}


def hint_of(function: Handler, name: str) -> Any:
    """Any, if there is none or it cannot be read: a tool with `parameters` needs no hints."""
    try:
        return typing.get_type_hints(function).get(name, Any)
    except Exception:
        return Any


def is_scalar(hint: Any) -> bool:
    if get_origin(hint) in (Union, UnionType):
        return all(map(is_scalar, get_args(hint)))
    return get_origin(hint) is Literal or (isinstance(hint, type) and hint in _TYPES)


def is_injected(name: str, hint: Any) -> bool:
    """A `state: str`, as in an address, is an argument like any other."""
    origin = get_origin(hint) or hint
    fitting = origin is Callable or origin in _MAPPINGS or typing.is_typeddict(hint)
    return name in INJECTED and (hint is Any or fitting)


def _parameters(function: Handler, notes: dict[str, str]) -> dict[str, Any]:
    hints = typing.get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if is_injected(name, hints.get(name, Any)):
            continue
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise TypeError(f"*{name} has no schema")
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"the parameter {name!r} cannot be passed by name")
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
    if origin in (Required, NotRequired):
        return _schema(arguments[0])
    if isinstance(hint, type) and hint in _TYPES:
        return {"type": _TYPES[hint]}
    if origin is Annotated:
        notes = [note for note in arguments[1:] if isinstance(note, str)]
        return _schema(arguments[0]) | ({"description": notes[0]} if notes else {})
    if origin is Literal and all(type(value) in _TYPES for value in arguments):
        kinds = {_TYPES.get(type(value)) for value in arguments}
        return ({"type": kinds.pop()} if len(kinds) == 1 else {}) | {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(option) for option in arguments]}
    if origin in (list, Sequence):
        return {"type": "array", "items": _schema(arguments[0]) if arguments else {}}
    if origin in _MAPPINGS:
        values = _schema(arguments[1]) if arguments else {}
        return {"type": "object"} | ({"additionalProperties": values} if values else {})
    if typing.is_typeddict(hint):
        return _record(hint)
    advice = ""
    if isinstance(hint, enum.EnumType) or dataclasses.is_dataclass(hint):
        advice = " (handlers get plain JSON, so use Literal or TypedDict)"
    raise TypeError(f"the type {getattr(hint, '__name__', hint)} has no JSON form{advice}")


def _record(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, include_extras=True)
    # With postponed annotations, the class itself does not know of Required and NotRequired.
    required = [
        name
        for name, hint in hints.items()
        if get_origin(hint) is Required
        or (name in kind.__required_keys__ and get_origin(hint) is not NotRequired)
    ]
    members = {name: _schema(hint) for name, hint in hints.items()}
    return {"type": "object", "properties": members, "required": required}
