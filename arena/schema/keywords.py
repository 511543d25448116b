"""The keywords that Arena understands, and the form that each must take."""

from collections.abc import Callable, Iterator
from typing import Any

from arena.schema.values import TYPES, is_number, type_of

Form = tuple[str, Callable[[Any], bool]]

_CONDITIONS = ("not", "if", "then", "else")
_ONE_SCHEMA = ("items", "contains", "additionalProperties", "propertyNames", *_CONDITIONS)
_SCHEMA_LIST = ("prefixItems", "allOf", "anyOf", "oneOf")
_SCHEMA_MAP = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_DIALECTS = ("draft/2020-12/schema", "draft/2019-09/schema", "draft-07/schema")

SAME_VALUE = ("allOf", "anyOf", "oneOf", *_CONDITIONS, "dependentSchemas")
"""Their schemas apply to the value itself, not to a part of it."""


def _are_names(value: Any) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(name, str) for name in value)
        and len(set(value)) == len(value)
    )


def _are_types(value: Any) -> bool:
    names = [value] if isinstance(value, str) else value
    return _are_names(names) and bool(names) and set(names) <= set(TYPES)


def _is_dialect(value: Any) -> bool:
    return (
        isinstance(value, str) and value.rstrip("#").partition("json-schema.org/")[2] in _DIALECTS
    )


_ANYTHING: Form = ("any value", lambda _: True)
_TEXT: Form = ("a string", lambda value: isinstance(value, str))
_FLAG: Form = ("true or false", lambda value: isinstance(value, bool))
_LIST: Form = ("a list", lambda value: isinstance(value, list))
_NUMBER: Form = ("a number", is_number)
_COUNT: Form = ("a whole number, 0 or more", lambda n: type_of(n) == "integer" and n >= 0)
_SCHEMA: Form = ("a schema", lambda value: isinstance(value, dict | bool))
_SCHEMAS: Form = ("a list of one or more schemas", lambda v: isinstance(v, list) and bool(v))
_NAMED_SCHEMAS: Form = ("an object of schemas", lambda value: isinstance(value, dict))

ANNOTATIONS: dict[str, Form] = {
    **dict.fromkeys(("title", "description", "format", "$comment", "$id"), _TEXT),
    **dict.fromkeys(("contentEncoding", "contentMediaType"), _TEXT),
    **dict.fromkeys(("deprecated", "readOnly", "writeOnly"), _FLAG),
    **dict.fromkeys(("default", "example", "discriminator", "contentSchema"), _ANYTHING),
    "examples": _LIST,
    "$schema": ("the address of JSON Schema 2020-12, 2019-09 or draft-07", _is_dialect),
}

FORMS: dict[str, Form] = {
    **ANNOTATIONS,
    **dict.fromkeys(_ONE_SCHEMA, _SCHEMA),
    **dict.fromkeys(_SCHEMA_LIST, _SCHEMAS),
    **dict.fromkeys(_SCHEMA_MAP, _NAMED_SCHEMAS),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _COUNT),
    **dict.fromkeys(("minContains", "maxContains", "minProperties", "maxProperties"), _COUNT),
    "$ref": _TEXT,
    "type": (f"one of {', '.join(TYPES)}, or a list of them", _are_types),
    "enum": _LIST,
    "const": _ANYTHING,
    "multipleOf": ("a number above 0", lambda value: is_number(value) and value > 0),
    "pattern": _TEXT,
    "uniqueItems": _FLAG,
    "required": ("a list of distinct names", _are_names),
    "dependentRequired": (
        "an object of lists of distinct names",
        lambda value: isinstance(value, dict) and all(map(_are_names, value.values())),
    ),
}


def subschemas(keyword: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The schemas that a keyword holds, each with its JSON pointer from the keyword."""
    if keyword in _ONE_SCHEMA:
        yield "", value
    elif keyword in _SCHEMA_LIST and isinstance(value, list):
        for index, each in enumerate(value):
            yield f"/{index}", each
    elif keyword in _SCHEMA_MAP and isinstance(value, dict):
        for name, each in value.items():
            yield "/" + name.replace("~", "~0").replace("/", "~1"), each
