"""When two calls are the same call."""

import json
import re
from collections.abc import Iterable
from typing import Any

from arena.schema import same_json


def same_arguments(wanted: Any, got: Any, schema: Any, root: Any = None) -> bool:
    """Equal in value and type. An optional member left out equals null and its default."""
    if type(wanted) is type(got) is str:
        return bool(wanted == got)
    root = schema if root is None else root
    if isinstance(wanted, list) and isinstance(got, list):
        items = _member(schema, root, "items")
        pairs = zip(wanted, got, strict=False)
        return len(wanted) == len(got) and all(same_arguments(a, b, items, root) for a, b in pairs)
    if not (isinstance(wanted, dict) and isinstance(got, dict)):
        return same_json(wanted, got)
    properties = _member(schema, root, "properties") or {}
    required = _member(schema, root, "required") or ()
    for key in wanted.keys() | got.keys():
        member = properties.get(key)
        if key in wanted and key in got:
            if not same_arguments(wanted[key], got[key], member, root):
                return False
            continue
        given = wanted[key] if key in wanted else got[key]
        default = _member(member, root, "default")
        if member is None or key in required or not (given is None or same_json(given, default)):
            return False
    return True


def declared_part(arguments: Any, schema: dict[str, Any]) -> Any:
    """Without the stray members, which a schema that lists its own allows only by its silence."""
    declared = schema.get("properties")
    free = schema.get("additionalProperties") or schema.get("patternProperties")
    if declared is None or free or not isinstance(arguments, dict):
        return arguments
    return {key: value for key, value in arguments.items() if key in declared}


def parse_arguments(text: str) -> dict[str, Any] | None:
    """A call's arguments, or None if they are not a JSON object. No text means no arguments."""
    try:
        value = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def same_tool(name: str, offered: Iterable[str]) -> str | None:
    """Which offered name stands for `name`. Frameworks add prefixes and change case or dashes."""
    names = list(offered)
    if name in names:
        return name
    respelt = [each for each in names if _letters(each) == _letters(name)]
    prefixed = [each for each in names if re.search(rf"(__|[./:]){re.escape(name)}$", each)]
    return next(iter(respelt + prefixed), None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _member(schema: Any, root: Any, keyword: str, depth: int = 0) -> Any:
    """A keyword's value, looked for behind references and in the branches of combinators."""
    if not isinstance(schema, dict) or depth > 20:
        return None
    if keyword in schema:
        return schema[keyword]
    branches = [branch for key in ("anyOf", "oneOf", "allOf") for branch in schema.get(key, ())]
    if isinstance(schema.get("$ref"), str):
        target = root
        for part in schema["$ref"].split("/")[1:]:
            target = target.get(part) if isinstance(target, dict) else None
        branches.append(target)
    found = (_member(branch, root, keyword, depth + 1) for branch in branches)
    return next((each for each in found if each is not None), None)
