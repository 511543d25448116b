"""What a value breaks in a schema."""

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.schema.keywords import ANNOTATIONS
from arena.schema.patterns import compiled
from arena.schema.references import resolve
from arena.schema.values import below, is_multiple, same_json, shown, type_of

Schema = dict[str, Any]

_BOUNDS = (
    ("minimum", operator.ge, "at least"),
    ("maximum", operator.le, "at most"),
    ("exclusiveMinimum", operator.gt, "more than"),
    ("exclusiveMaximum", operator.lt, "less than"),
)
_SIZES = {
    "string": ("Length", "characters"),
    "array": ("Items", "items"),
    "object": ("Properties", "properties"),
}
_SHAPE = frozenset(
    {*ANNOTATIONS, "type", "items", "properties", "required", "additionalProperties"}
)
"""Most schemas have no other keyword, and then neither limits nor combinators need a look."""


def violations(schema: Any, value: Any, *, openapi: bool = False) -> list[str]:
    """One line for each fault, led by its path in the value, as in `$.lines[0].sku: ...`.

    The answer is complete only for a schema in which `schema_problems` finds nothing.
    With `openapi`, `nullable: true` admits null.
    """
    try:
        return list(_Validator(schema, openapi).check(schema, value, "$"))
    except RecursionError:
        return ["$: nested too deeply to check"]


@dataclass(slots=True)
class _Validator:
    root: Any
    openapi: bool

    def check(self, schema: Any, value: Any, path: str) -> Iterator[str]:
        if isinstance(schema, bool):
            if not schema:
                yield f"{path}: is not allowed"
            return
        if value is None and self.openapi and schema.get("nullable") is True:
            return
        kind = type_of(value)
        if kind is None:
            yield f"{path}: {shown(value)} is not a JSON value"
            return
        if (named := schema.get("type", kind)) != kind:
            allowed = [named] if isinstance(named, str) else named
            if kind not in allowed and not (kind == "integer" and "number" in allowed):
                yield f"{path}: expected {' or '.join(allowed)}, got {shown(value)}"
        says_more = not _SHAPE.issuperset(schema)
        if says_more:
            yield from _limits(schema, kind, value, path)
        if kind == "array":
            yield from self._array(schema, value, path)
        elif kind == "object":
            yield from self._object(schema, value, path)
        if says_more:
            yield from self._combinators(schema, value, path)

    def _fits(self, schema: Any, value: Any) -> bool:
        return next(self.check(schema, value, "$"), None) is None

    def _array(self, schema: Schema, value: list[Any], path: str) -> Iterator[str]:
        prefix = schema.get("prefixItems", ())
        for index, item in enumerate(value):
            expected = prefix[index] if index < len(prefix) else schema.get("items", True)
            yield from self.check(expected, item, below(path, index))
        if schema.get("uniqueItems"):
            for first, second in itertools.combinations(range(len(value)), 2):
                if same_json(value[first], value[second]):
                    yield f"{below(path, second)}: repeats item {first}"
                    break
        if "contains" in schema:
            matches = sum(self._fits(schema["contains"], item) for item in value)
            bounds = {"minContains": 1, **schema}
            yield from _size(bounds, "Contains", "items that fit `contains`", matches, path)

    def _object(self, schema: Schema, value: dict[str, Any], path: str) -> Iterator[str]:
        for key in schema.get("required", ()):
            if key not in value:
                yield f"{below(path, key)}: is required but missing"
        for key, member in value.items():
            place = below(path, key)
            for expected in _member_schemas(schema, key):
                yield from self.check(expected, member, place)
            if "propertyNames" in schema:
                yield from self.check(schema["propertyNames"], key, f"{place} (the name)")
            for other in schema.get("dependentRequired", {}).get(key, ()):
                if other not in value:
                    yield f"{below(path, other)}: is required with {shown(key)} but missing"
            if key in schema.get("dependentSchemas", ()):
                yield from self.check(schema["dependentSchemas"][key], value, path)

    def _combinators(self, schema: Schema, value: Any, path: str) -> Iterator[str]:
        if "$ref" in schema:
            target = resolve(self.root, schema["$ref"])
            if target is None:
                yield f"{path}: cannot be checked, as {shown(schema['$ref'])} leads to no schema"
            else:
                yield from self.check(target, value, path)
        for part in schema.get("allOf", ()):
            yield from self.check(part, value, path)
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                yield from self._choice(keyword, schema[keyword], value, path)
        if "not" in schema and self._fits(schema["not"], value):
            yield f"{path}: {shown(value)} is ruled out by `not`"
        if "if" in schema:
            branch = "then" if self._fits(schema["if"], value) else "else"
            yield from self.check(schema.get(branch, True), value, path)

    def _choice(self, keyword: str, options: list[Any], value: Any, path: str) -> Iterator[str]:
        faults = [next(self.check(option, value, path), None) for option in options]
        fitting = faults.count(None)
        if fitting == 0:
            # The deepest fault is from the option that the value came nearest to.
            reasons = sorted(dict.fromkeys(filter(None, faults)), key=lambda f: -f.index(": "))
            yield f"{path}: fits no option of {keyword} ({'; '.join(reasons[:3])})"
        elif fitting > 1 and keyword == "oneOf":
            yield f"{path}: fits {fitting} options of oneOf, expected exactly one"


def _limits(schema: Schema, kind: str, value: Any, path: str) -> Iterator[str]:
    if "const" in schema and not same_json(schema["const"], value):
        yield f"{path}: expected {shown(schema['const'])}, got {shown(value)}"
    if "enum" in schema and not any(same_json(option, value) for option in schema["enum"]):
        yield f"{path}: expected one of {shown(schema['enum'])}, got {shown(value)}"
    if kind in ("integer", "number"):
        for keyword, holds, words in _BOUNDS:
            if keyword in schema and not holds(value, schema[keyword]):
                yield f"{path}: expected {words} {schema[keyword]}, got {shown(value)}"
        if "multipleOf" in schema and not is_multiple(value, schema["multipleOf"]):
            yield f"{path}: expected a multiple of {schema['multipleOf']}, got {shown(value)}"
    elif kind in _SIZES:
        yield from _size(schema, *_SIZES[kind], len(value), path)
    if kind == "string" and "pattern" in schema and not compiled(schema["pattern"]).search(value):
        yield f"{path}: {shown(value)} does not match /{schema['pattern']}/"


def _size(schema: Schema, suffix: str, unit: str, size: int, path: str) -> Iterator[str]:
    if size < (least := schema.get(f"min{suffix}", size)):
        yield f"{path}: expected at least {least} {unit}, got {size}"
    if size > (most := schema.get(f"max{suffix}", size)):
        yield f"{path}: expected at most {most} {unit}, got {size}"


def _member_schemas(schema: Schema, key: str) -> list[Any]:
    found = []
    if "patternProperties" in schema:
        patterned = schema["patternProperties"].items()
        found = [each for pattern, each in patterned if compiled(pattern).search(key)]
    if key in schema.get("properties", ()):
        found.append(schema["properties"][key])
    return found or [schema.get("additionalProperties", True)]
