"""Whether a tool can be written as a typed Python function without changing its meaning.

This mirrors what frameworks/shared/typed.py builds.
"""

import keyword
import re
from typing import Any

from arena.schema.keywords import ANNOTATIONS
from arena.schema.problems import schema_problems
from arena.schema.references import resolve
from arena.schema.validation import violations

Schema = dict[str, Any]

_NUMBER = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_HANDLED: dict[str | None, set[str]] = {
    None: set(),
    "null": set(),
    "boolean": set(),
    "integer": _NUMBER,
    "number": _NUMBER,
    "string": {"minLength", "maxLength", "pattern"},
    "array": {"items", "minItems", "maxItems"},
    "object": {"properties", "required", "additionalProperties"},
}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_DEFINITION = re.compile(r"#/(\$defs|definitions)/[^/~%]+")
# Pydantic's regex engine has no look-around and no back-references.
_BACKTRACKING = re.compile(r"\(\?<?[=!]|\\[1-9]")
_BASE_MODEL_NAMES = re.compile(
    r"Config|construct|copy|dict|from_orm|json|parse_(file|obj|raw)|schema|schema_json|validate"
    r"|update_forward_refs|model_(computed_fields|config|construct|copy|dump.*|extra|fields"
    r"|fields_set|json_schema|parametrized_name|post_init|rebuild|validate.*)"
)


def fits_signature(name: str, schema: Any) -> bool:
    if not _is_identifier(name.replace("-", "_")):
        return False
    if not isinstance(schema, dict) or schema_problems(schema):
        return False
    return (
        schema.get("type") == "object"
        and _assertions(schema) <= {"type", *_HANDLED["object"]}
        and _fits_class(schema, schema, ())
    )


def _is_identifier(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not keyword.iskeyword(name)


def _assertions(schema: Schema) -> set[str]:
    keywords = {key for key in schema if not key.startswith("x-")}
    return keywords - {*ANNOTATIONS, "$defs", "definitions"}


def _fits(schema: Any, root: Schema, followed: tuple[str, ...]) -> bool:
    if not isinstance(schema, dict):
        return False
    assertions = _assertions(schema)
    if "$ref" in schema:
        reference = schema["$ref"]
        return (
            assertions == {"$ref"}
            and bool(_DEFINITION.fullmatch(reference))
            and reference not in followed
            and _fits(resolve(root, reference), root, (*followed, reference))
        )
    if "const" in schema or "enum" in schema:
        return assertions <= {"type", "const", "enum"} and _fits_literal(schema)
    if "anyOf" in schema:
        return assertions == {"anyOf"} and all(_fits(o, root, followed) for o in schema["anyOf"])
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    # The bounds of a list of types are put on each type, so each must take them all.
    bounded = [kind for kind in kinds if kind != "null"] or ["null"]
    return all(
        assertions <= {"type", *_HANDLED[kind]} and _fits_type(kind, schema, root, followed)
        for kind in bounded
    )


def _fits_literal(schema: Schema) -> bool:
    values = [schema["const"]] if "const" in schema else schema["enum"]
    return any(value is not None for value in values) and all(
        not isinstance(value, list | dict) and not violations(schema, value) for value in values
    )


def _fits_type(kind: str | None, schema: Schema, root: Schema, followed: tuple[str, ...]) -> bool:
    if any(isinstance(schema.get(key), float) for key in _whole_bounds(kind)):
        return False
    if kind == "string":
        return not _BACKTRACKING.search(schema.get("pattern", ""))
    if kind == "array":
        return _fits(schema.get("items", {}), root, followed)
    if kind == "object" and "properties" in schema:
        return _fits_class(schema, root, followed)
    if kind == "object":
        values = schema.get("additionalProperties", True)
        return not schema.get("required") and (values is True or _fits(values, root, followed))
    return True


def _whole_bounds(kind: str | None) -> set[str]:
    """The bounds that Pydantic takes only as Python integers."""
    return _NUMBER if kind == "integer" else {"minLength", "maxLength", "minItems", "maxItems"}


def _fits_class(schema: Schema, root: Schema, followed: tuple[str, ...]) -> bool:
    properties = schema.get("properties", {})
    return (
        # A class drops members that it does not name, so the schema must not invite any.
        schema.get("additionalProperties", False) is False
        and set(schema.get("required", ())) <= set(properties)
        and all(_is_field(name, top_level=schema is root) for name in properties)
        and all(_fits(member, root, followed) for member in properties.values())
    )


def _is_field(name: str, *, top_level: bool) -> bool:
    usable = _is_identifier(name) if top_level else not name.startswith("_")
    return usable and not _BASE_MODEL_NAMES.fullmatch(name)
