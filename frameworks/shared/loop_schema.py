"""The part of JSON Schema that tools and answers commonly use.

It is apart from the harness's validator: a control that shared that could never disagree with it.
"""

import json
import operator
import re
from collections.abc import Iterator
from typing import Any

from frameworks.shared.loop_model import Json

_TYPES: dict[type, tuple[str, ...]] = {
    type(None): ("null",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    str: ("string",),
    list: ("array",),
    dict: ("object",),
}
_BOUNDS = {
    "minimum": ("number", operator.ge),
    "maximum": ("number", operator.le),
    "exclusiveMinimum": ("number", operator.gt),
    "exclusiveMaximum": ("number", operator.lt),
    "minLength": ("string", operator.ge),
    "maxLength": ("string", operator.le),
    "minItems": ("array", operator.ge),
    "maxItems": ("array", operator.le),
}


def json_problem(text: str, schema: Json) -> str | None:
    """The first thing that is wrong with the text, in words for the model."""
    try:
        value = json.loads(text, parse_constant=_refuse)
    except ValueError as error:
        return f"not valid JSON ({error})"
    return next(_problems(value, schema, schema, "$"), None)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _problems(value: Any, schema: Json | bool, root: Json, at: str) -> Iterator[str]:
    if isinstance(schema, bool):
        yield from () if schema else (f"{at} is not allowed",)
        return
    for part in (*schema.get("allOf", ()), *_referred(schema, root)):
        yield from _problems(value, part, root, at)
    options = schema.get("anyOf") or schema.get("oneOf")
    if options and all(any(_problems(value, option, root, at)) for option in options):
        yield f"{at} fits none of {json.dumps(options)}"
    yield from (f"{at} must {need}" for need in _unmet(value, schema))
    if isinstance(value, list):
        for index, member in enumerate(value):
            yield from _problems(member, schema.get("items", True), root, f"{at}[{index}]")
    elif isinstance(value, dict):
        yield from (
            f"{at}.{key} is missing" for key in schema.get("required", ()) if key not in value
        )
        declared, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        for key, member in value.items():
            yield from _problems(member, declared.get(key, others), root, f"{at}.{key}")


def _referred(schema: Json, root: Json) -> Iterator[Json]:
    if "$ref" in schema:
        for key in schema["$ref"].split("/")[1:]:
            root = root[key]
        yield root


def _unmet(value: Any, schema: Json) -> Iterator[str]:
    types = _TYPES[int if isinstance(value, float) and value.is_integer() else type(value)]
    wanted = schema.get("type", types)
    wanted = [wanted] if isinstance(wanted, str) else wanted
    if not set(wanted) & set(types):
        yield f"be of type {' or '.join(wanted)}"
    allowed = [schema["const"]] if "const" in schema else schema.get("enum", [value])
    if not any(x == value and isinstance(x, bool) == isinstance(value, bool) for x in allowed):
        yield f"be one of {json.dumps(allowed)}"
    for keyword, (kind, holds) in _BOUNDS.items():
        applies = keyword in schema and kind in types
        if applies and not holds(value if kind == "number" else len(value), schema[keyword]):
            yield f"keep to {keyword} {schema[keyword]}"
    if "pattern" in schema and "string" in types and not re.search(schema["pattern"], value):
        yield f"match {schema['pattern']}"
