"""Typed functions and classes made from an arena's schemas, as a user would have written them."""

import itertools
import linecache
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from arena.adapter import Tool

Schema = dict[str, Any]

_SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": type(None)}
_BOUNDS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multiple_of",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
    "pattern": "pattern",
}
_serial = itertools.count()
_CLASSES = sys.modules["arena_classes"] = ModuleType("arena_classes")
"""A store that pickles a value finds its class again by module and name."""


@dataclass(frozen=True)
class Injected:
    """The parameter through which a framework hands a tool its run context."""

    name: str
    annotation: Any
    call_id: Callable[[Any], str | None] = lambda _: None
    context: Callable[[Any], Any] = lambda _: None


def model_class(schema: Schema, name: str = "Output") -> type[BaseModel]:
    """The Pydantic class for an object schema."""
    return _class(schema, schema, name)


def typed_function(
    tool: Tool,
    *injected: Injected,
    describe: Literal["docstring", "annotated", "string"] = "docstring",
    asynchronous: bool = False,
) -> Callable[..., Any]:
    """A real function, with source, that runs `tool`.

    Parameters are described in a Google-style docstring, by `Annotated[..., Field(...)]`, or by
    `Annotated[..., "text"]`: whichever the framework documents.
    """
    schema = tool.parameters
    properties: dict[str, Schema] = schema.get("properties", {})
    required = schema.get("required", ())
    # Frameworks resolve annotations and source through the function's module.
    module = ModuleType(f"arena_tool_{next(_serial) % 1000}")
    scope = module.__dict__
    parameters = []
    for extra in injected:
        scope[f"_type_{extra.name}"] = extra.annotation
        parameters.append(f"{extra.name}: _type_{extra.name}")
    for name in sorted(properties, key=lambda name: name not in required):
        annotation, default = _field(properties[name], schema, name, name in required)
        if describe == "annotated" and "description" in properties[name]:
            annotation = Annotated[annotation, Field(description=properties[name]["description"])]
        elif describe == "string":
            bare, *bounds = (
                get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
            )
            annotation = Annotated[bare, properties[name].get("description", name), *bounds]
        scope[f"_type_{name}"], scope[f"_default_{name}"] = annotation, default
        parameters.append(
            f"{name}: _type_{name}" + ("" if default is ... else f" = _default_{name}")
        )

    def call_arguments(arguments: dict[str, Any], *given: Any) -> tuple[Any, Any, Any]:
        pairs = list(zip(injected, given, strict=True))
        call_id = next((found for how, value in pairs if (found := how.call_id(value))), None)
        context = next((found for how, value in pairs if (found := how.context(value))), None)
        return plain(arguments), call_id, context

    scope.update(_tool=tool, _call_arguments=call_arguments)
    scope["_returns"] = str if tool.result == "text" else dict[str, Any]
    passed = ", ".join(f"{name!r}: {name}" for name in properties)
    extras = "".join(f", {extra.name}" for extra in injected)
    docstring = _docstring(tool) if describe == "docstring" else tool.description
    define, call = ("async def", "await _tool.acall") if asynchronous else ("def", "_tool.call")
    identifier = tool.name.replace("-", "_")
    source = (
        f"{define} {identifier}({', '.join(parameters)}) -> _returns:\n"
        f"    {docstring!r}\n"
        f"    return {call}(*_call_arguments({{{passed}}}{extras}))\n"
    )
    filename = f"<{module.__name__}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    sys.modules[module.__name__] = module
    exec(compile(source, filename, "exec"), scope)
    function: Callable[..., Any] = scope[identifier]
    function.__name__ = tool.name
    return function


def plain(value: Any) -> Any:
    """JSON data for what a framework passed to a tool."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value


def _docstring(tool: Tool) -> str:
    lines = [
        f"    {name}: {' '.join(schema['description'].splitlines())}"
        for name, schema in tool.parameters.get("properties", {}).items()
        if "description" in schema
    ]
    return "\n".join([tool.description, "", "Args:", *lines]) if lines else tool.description


def _field(schema: Schema, root: Schema, name: str, required: bool) -> tuple[Any, Any]:
    annotation = _annotation(schema, root, name)
    if required:
        return annotation, ...
    default = schema.get("default")
    return (annotation | None if default is None else annotation), default


def _annotation(schema: Schema, root: Schema, name: str) -> Any:
    if "$ref" in schema:
        _, section, title = schema["$ref"].split("/")
        return _annotation(root[section][title], root, title)
    if "const" in schema:
        return Literal[schema["const"]]
    if "enum" in schema:
        values = tuple(value for value in schema["enum"] if value is not None)
        choice: Any = Literal[values]
        return choice | None if None in schema["enum"] else choice
    kind = schema.get("type")
    options = schema.get("anyOf") or (
        isinstance(kind, list) and [{**schema, "type": k} for k in kind]
    )
    if options:
        return Union[tuple(_annotation(option, root, name) for option in options)]  # noqa: UP007
    annotation = _unbounded(schema, root, name)
    bounds: Schema = {_BOUNDS[key]: schema[key] for key in _BOUNDS if key in schema}
    return Annotated[annotation, Field(**bounds)] if bounds and kind != "null" else annotation


def _unbounded(schema: Schema, root: Schema, name: str) -> Any:
    kind = schema.get("type")
    if kind == "array":
        return list[_annotation(schema.get("items", {}), root, name)]  # type: ignore[misc]
    if kind == "object" and "properties" in schema:
        return _class(schema, root, name)
    if kind == "object":
        values = schema.get("additionalProperties")
        element = _annotation(values, root, name) if isinstance(values, dict) else Any
        return dict[str, element]  # type: ignore[valid-type]
    return _SCALARS.get(kind or "", Any)


def _class(schema: Schema, root: Schema, name: str) -> type[BaseModel]:
    members: dict[str, Any] = {}
    for key, member in schema.get("properties", {}).items():
        annotation, default = _field(member, root, key, key in schema.get("required", ()))
        members[key] = (annotation, Field(default, description=member.get("description")))
    words = re.findall(r"[A-Za-z0-9]+", schema.get("title", name))
    closed = schema.get("additionalProperties") is False
    made: type[BaseModel] = create_model(
        "".join(word[0].upper() + word[1:] for word in words) or "Value",
        __config__=ConfigDict(extra="forbid") if closed else None,
        __doc__=schema.get("description") if schema is root else None,
        __module__=_CLASSES.__name__,
        **members,
    )
    setattr(_CLASSES, made.__name__, made)
    return made
