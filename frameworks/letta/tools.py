"""Letta runs tools in its server, so each is registered as source code."""

from typing import Any

from letta_client import Letta, omit, types

from arena.adapter import Task, Tool

Schema = dict[str, Any]

TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
SOURCE = """\
from typing import List, Optional

def {name}({parameters}):
    {docstring!r}
    import json as _json, os as _os, urllib.request as _http
    _context = _json.loads(_os.getenv("CALLER", "null"))
    _body = _json.dumps({{"arguments": {{{arguments}}}, "context": _context}}).encode()
    _reply = _json.load(_http.urlopen({url!r}, _body))
    if "error" in _reply:
        raise RuntimeError(_reply["error"])
    return {result}
"""


def register(client: Letta, tool: Tool, task: Task) -> types.Tool:
    """Letta derives a schema from simple signatures. For any other it has to be given one."""
    properties = {k: _folded(v) for k, v in tool.parameters.get("properties", {}).items()}
    derived = tool.route == "typed" and all(
        _is_simple(each) and each.get("description") for each in properties.values()
    )
    schema = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    if tool.timeout:
        client.post(f"/tool-timeout/{tool.timeout}", cast_to=object)
    return client.tools.upsert(
        source_code=_source(tool, properties),
        json_schema=omit if derived else dict[str, object](schema),
        default_requires_approval=tool.approval or omit,
        enable_parallel_execution=task.tuned or omit,
        return_char_limit=1_000_000 if task.tuned else omit,
    )


def _folded(schema: Schema) -> Schema:
    """Both spellings of "this or null" are Optional in a signature."""
    match schema:
        case {"anyOf": [{"type": str(kind)} as inner, {"type": "null"}], **rest}:
            return {**inner, **rest, "type": [kind, "null"]}
    return schema


def _source(tool: Tool, properties: dict[str, Schema]) -> str:
    required, typed = tool.parameters.get("required", ()), tool.route == "typed"
    names = sorted(properties, key=lambda name: name not in required)
    described = [f"    {name}: {properties[name].get('description', '')}" for name in names]
    return SOURCE.format(
        name=tool.name,
        parameters=", ".join(_parameter(n, properties[n], n in required, typed) for n in names),
        docstring="\n".join([tool.description, *(["", "Args:", *described] if names else [])]),
        arguments=", ".join(f"{name!r}: {name}" for name in names),
        url=tool.url,
        result='_json.loads(_reply["result"])' if tool.result == "json" else '_reply["result"]',
    )


def _parameter(name: str, schema: Schema, required: bool, typed: bool) -> str:
    """Letta converts arguments by their annotations, so a bare schema's function has none."""
    annotation, default = _annotation(schema) if typed else None, schema.get("default")
    if annotation and not required and default is None:
        annotation = f"Optional[{annotation}]"
    return (
        name + (f": {annotation}" if annotation else "") + ("" if required else f" = {default!r}")
    )


def _annotation(schema: Schema) -> str | None:
    match schema.get("type"):
        case "array":
            items = _annotation(schema.get("items", {}))
            return f"List[{items}]" if items else "list"
        case "object":
            return "dict"
        case str(scalar):
            return TYPES.get(scalar)
        case [str(kind), "null"] if inner := _annotation({**schema, "type": kind}):
            return f"Optional[{inner}]"
    return None


def _is_simple(schema: Schema) -> bool:
    """Scalars and lists of them, with no enum or bound: Letta's parser of source reads no more."""
    if schema.keys() - {"type", "description", "default", "items"}:
        return False
    kind = schema.get("type")
    if isinstance(kind, list) and kind[1:] == ["null"]:
        kind = kind[0]
    return _is_simple(schema.get("items", {})) if kind == "array" else kind in tuple(TYPES)
