"""What is wrong with a schema itself, or beyond what `violations` can judge."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from arena.schema.keywords import FORMS, SAME_VALUE, subschemas
from arena.schema.patterns import compiled
from arena.schema.references import is_local, resolve
from arena.schema.values import shown

_CURES = {
    "nullable": 'add "null" to `type` instead',
    "unevaluatedProperties": "use `additionalProperties` instead",
    "unevaluatedItems": "use `items` instead",
    "additionalItems": "use `prefixItems` with `items` instead",
    "dependencies": "use `dependentRequired` or `dependentSchemas` instead",
    **dict.fromkeys(
        ("$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveAnchor", "$recursiveRef"),
        'use a `$ref` such as "#/$defs/Name" instead',
    ),
}


def schema_problems(schema: Any) -> list[str]:
    """One line for each problem, led by its place, as in `#/properties/sku/type: ...`."""
    try:
        return list(_Review(schema).problems(schema, "#"))
    except RecursionError:
        return ["#: nested too deeply to check"]


class _Review:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._reviewed: set[int] = set()

    def problems(self, schema: Any, place: str) -> Iterator[str]:
        if isinstance(schema, bool):
            return
        if not isinstance(schema, dict):
            yield f"{place}: expected a schema (an object, true or false), got {shown(schema)}"
            return
        if id(schema) in self._reviewed:
            return
        self._reviewed.add(id(schema))
        for keyword, value in schema.items():
            if not keyword.startswith("x-"):
                yield from self._keyword(schema, keyword, value, f"{place}/{keyword}")

    def _keyword(self, schema: Any, keyword: str, value: Any, place: str) -> Iterator[str]:
        if keyword not in FORMS:
            yield f"{place}: this keyword is not supported; {_cure(keyword)}"
            return
        form, well_formed = FORMS[keyword]
        if not well_formed(value):
            yield f"{place}: expected {form}, got {shown(value)}"
            return
        if keyword == "$id" and schema is not self._root:
            yield f"{place}: is supported only at the top, as it changes what a `$ref` means"
        elif keyword == "$ref":
            yield from self._reference(schema, value, place)
        elif keyword == "pattern":
            yield from _pattern(value, place)
        elif keyword == "patternProperties":
            for pattern in value:
                yield from _pattern(pattern, place)
        for pointer, each in subschemas(keyword, value):
            yield from self.problems(each, place + pointer)

    def _reference(self, schema: Any, reference: str, place: str) -> Iterator[str]:
        target = resolve(self._root, reference)
        if not is_local(reference):
            yield f'{place}: {shown(reference)} is not a local pointer such as "#/$defs/Name"'
        elif target is None:
            yield f"{place}: {shown(reference)} leads to no schema"
        else:
            if self._leads_back(target, schema):
                yield f"{place}: {shown(reference)} leads back here without going into the value"
            # The target may stand where no keyword leads, such as under an `x-` key.
            yield from self.problems(target, reference)

    def _leads_back(self, start: Any, goal: Any) -> bool:
        pending, visited = [start], set()
        while pending:
            schema = pending.pop()
            if schema is goal:
                return True
            if not isinstance(schema, dict) or id(schema) in visited:
                continue
            visited.add(id(schema))
            if isinstance(schema.get("$ref"), str):
                pending.append(resolve(self._root, schema["$ref"]))
            for keyword in SAME_VALUE:
                pending.extend(each for _, each in subschemas(keyword, schema.get(keyword)))
        return False


def _pattern(pattern: str, place: str) -> Iterator[str]:
    try:
        compiled(pattern)
    except re.error as error:
        yield f"{place}: {shown(pattern)} is not a usable regular expression ({error.msg})"


def _cure(keyword: str) -> str:
    if keyword in _CURES:
        return _CURES[keyword]
    near = difflib.get_close_matches(keyword, FORMS, n=1)
    return f"did you mean `{near[0]}`?" if near else "remove it, or start its name with `x-`"
