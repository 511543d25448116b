"""A function's arguments and results as JSON.

A result is taken apart as pickle would do it, but stays readable, so that a person can edit it and
credentials can be taken out. What cannot be taken apart, such as a socket, comes back as None.
"""

from __future__ import annotations

import base64
import copyreg
import dataclasses
import enum
import importlib
import math
import os
import re
import types
from collections.abc import Mapping
from typing import Any

_DEEPEST = 24
_CONTEXT_NAME = re.compile(r"self|cls|config|runtime|(\w+_)?(ctx|context)")
_CONTEXT_TYPE = re.compile(r"Context|Runtime")
_VALUES = ("datetime", "decimal", "fractions", "uuid", "pathlib")
"""The modules of types whose text says all that there is to them."""
_COLLECTIONS = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}


def identity(arguments: dict[str, Any]) -> dict[str, Any]:
    """What a call does. A framework's context, a client or a connection is no part of that."""
    given = {name: _plain(value, 0) for name, value in arguments.items() if _counts(name, value)}
    return {name: value for name, value in given.items() if value is not ...}


def _counts(name: str, value: Any) -> bool:
    if value is None or isinstance(value, (str, int, float)):
        return value is not None or not _CONTEXT_NAME.fullmatch(name)
    return not (_CONTEXT_NAME.fullmatch(name) or _CONTEXT_TYPE.search(type(value).__name__))


def _plain(value: Any, depth: int) -> Any:
    """An ellipsis for what is not data."""
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, (bytes, bytearray)):
        return bytes(value).decode(errors="backslashreplace")
    if type(value).__module__.partition(".")[0] in _VALUES or isinstance(value, os.PathLike):
        return str(value)
    if depth > _DEEPEST or isinstance(value, type):
        return ...
    if isinstance(value, (list, tuple, set, frozenset)):
        ordered = value if isinstance(value, (list, tuple)) else sorted(value, key=repr)
        return [each for each in (_plain(v, depth + 1) for v in ordered) if each is not ...]
    if dataclasses.is_dataclass(value):
        value = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    elif hasattr(type(value), "model_fields") or _is_a_record(value):
        value = vars(value)
    if not isinstance(value, Mapping):
        return ...
    members = ((str(k), _plain(v, depth + 1)) for k, v in value.items() if _counts(str(k), v))
    return {key: member for key, member in members if member is not ...}


def _is_a_record(value: Any) -> bool:
    """An object of the application's own, with nothing but values in it."""
    members = getattr(value, "__dict__", {}).values()
    return bool(members) and all(m is None or isinstance(m, (str, int, float)) for m in members)


def encoded(value: Any, within: tuple[int, ...] = ()) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if id(value) in within or len(within) > _DEEPEST:
        return None
    within += (id(value),)
    if kind is list:
        return [encoded(each, within) for each in value]
    if kind is dict and all(type(key) is str and key[:1] != "$" for key in value):
        return {key: encoded(member, within) for key, member in value.items()}
    if kind is dict:
        return {"$dict": [encoded(list(pair), within) for pair in value.items()]}
    if kind in _COLLECTIONS.values():
        return {f"${kind.__name__}": encoded(list(value), within)}
    if kind is bytes:
        try:
            return {"$bytes": value.decode()}
        except UnicodeDecodeError:
            return {"$base64": base64.b64encode(value).decode()}
    if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return {"$name": f"{value.__module__}:{value.__qualname__}"}
    try:
        return _taken_apart(value, within)
    except Exception:  # Any object may refuse, in any way.
        return None


def _taken_apart(value: Any, within: tuple[int, ...]) -> Any:
    if type(value) is float:
        parts: Any = (float, (str(value),))
    elif isinstance(value, BaseException):  # Many take other arguments than they keep.
        parts = (vars(copyreg)["__newobj__"], (type(value),), {**vars(value), "args": value.args})
    else:
        parts = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
    make, arguments, *more = parts
    state, items, pairs = (*more, None, None, None)[:3]
    given = {"$make": make, "arguments": list(arguments), "state": state}
    given.update(items=list(items or ()), pairs=dict(pairs or ()))
    return {key: encoded(part, within) for key, part in given.items() if part}


def decoded(data: Any) -> Any:
    if isinstance(data, list):
        return [decoded(each) for each in data]
    if not isinstance(data, dict):
        return data
    members = {key: decoded(member) for key, member in data.items()}
    tag = next((key for key in data if key[:1] == "$"), None)
    try:
        return members if tag is None else _put_together(tag, members)
    except Exception:  # Such as a class that was defined inside a function.
        return None


def _put_together(tag: str, members: dict[str, Any]) -> Any:
    content = members[tag]
    if tag == "$name":
        module, _, path = content.partition(":")
        found: Any = importlib.import_module(module)
        for name in path.split("."):
            found = getattr(found, name)
        return found
    if tag != "$make":
        makers: dict[str, Any] = {"$dict": dict, "$bytes": str.encode, "$base64": base64.b64decode}
        return {**makers, **_COLLECTIONS}[tag](content)
    made, state = content(*members.get("arguments", ())), members.get("state")
    if state is not None and hasattr(made, "__setstate__"):
        made.__setstate__(state)
    elif state is not None:
        for part in state if isinstance(state, tuple) else (state,):
            for name, value in (part or {}).items():
                object.__setattr__(made, name, value)
    for each in members.get("items", ()):
        made.append(each)
    for key, value in members.get("pairs", {}).items():
        made[key] = value
    return made
