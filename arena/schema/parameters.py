"""Which members a tool's schema names, behind its references and combinators too."""

from collections.abc import Iterable, Iterator
from typing import Any

from arena.errors import suggest
from arena.schema.references import resolve

Schema = dict[str, Any]


def declared(schema: Schema) -> dict[str, list[Any]]:
    """Each parameter, with the schemas that speak of it."""
    return _members(_parts([schema], schema))


def required(schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> set[str]:
    """The members that every valid value has."""
    if not isinstance(schema, dict):
        return set()
    names = set(schema.get("required", ()))
    for part in schema.get("allOf", ()):
        names |= required(part, root, followed)
    if (reference := schema.get("$ref")) and reference not in followed:
        names |= required(resolve(root, reference), root, (*followed, reference))
    for key in ("anyOf", "oneOf"):
        if options := [required(option, root, followed) for option in schema.get(key, ())]:
            names |= set.intersection(*options)
    return names


def invites_others(schema: Schema) -> bool:
    """JSON Schema lets any further member through. This asks whether the schema says so."""
    return _invites_others(_parts([schema], schema))


def may_be_object(schema: Schema, name: str) -> bool:
    parts = _parts(declared(schema)[name], schema)
    types = [part["type"] for part in parts if "type" in part]
    listed = any("enum" in part or "const" in part for part in parts)
    return any("object" in each for each in types) or not (types or listed)


def unknown_members(value: Any, schema: Schema, sent: Iterable[Any] = ()) -> list[str]:
    """Each member that the schema does not name, with the cure.

    One exists all the same if it is among the arguments `sent`, as by a script's bad call.
    """
    known = {each for arguments in sent for each in _unknown(arguments, [schema], schema, "")}
    return [each for each in _unknown(value, [schema], schema, "") if each not in known]


def _unknown(value: Any, schemas: list[Any], root: Schema, path: str) -> Iterator[str]:
    parts = _parts(schemas, root)
    if isinstance(value, list):
        for index, element in enumerate(value):
            own = [[*part.get("prefixItems", ())[index:], part.get("items")][0] for part in parts]
            yield from _unknown(element, own, root, f"{path}[{index}]")
    elif isinstance(value, dict):
        members = _members(parts)
        closed = any("properties" in part for part in parts) and not _invites_others(parts)
        for key, member in value.items():
            place = f"{path}.{key}" if path else key
            if key in members:
                yield from _unknown(member, members[key], root, place)
            elif closed:
                yield f"no argument {place!r}; {suggest(key, members)}"
            else:
                others = [part.get("additionalProperties") for part in parts]
                yield from _unknown(member, others, root, place)


def _parts(schemas: list[Any], root: Schema) -> list[Schema]:
    """These schemas, and all that apply to the same value through them."""
    parts: dict[int, Schema] = {}
    waiting = list(schemas)
    while waiting:
        schema = waiting.pop()
        if not isinstance(schema, dict) or id(schema) in parts:
            continue
        parts[id(schema)] = schema
        waiting += (each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ()))
        waiting += (schema.get(key) for key in ("if", "then", "else"))
        waiting += schema.get("dependentSchemas", {}).values()
        if "$ref" in schema:
            waiting.append(resolve(root, schema["$ref"]))
    return list(parts.values())


def _members(parts: list[Schema]) -> dict[str, list[Any]]:
    members: dict[str, list[Any]] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            members.setdefault(name, []).append(schema)
        for name in part.get("required", ()):
            members.setdefault(name, [])
    return members


def _invites_others(parts: list[Schema]) -> bool:
    options = (each for part in parts for key in ("anyOf", "oneOf") for each in part.get(key, ()))
    return any(option in (True, {}, {"type": "object"}) for option in options) or any(
        part.get("additionalProperties", False) is not False or part.get("patternProperties")
        for part in parts
    )
