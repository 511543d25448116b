"""Reads a Messages request."""

from typing import Any, Literal

from arena.wire.conversation import OfferedTool, Request, Stored
from arena.wire.messages.turns import read_turns
from arena.wire.payload import Json, as_object, as_objects
from arena.wire.reader import Reader

MAX_CACHE_MARKERS = 4

_CONVERSATION = ("messages", "system", "tools")
_CHOICES: dict[str, Literal["auto", "none", "required"]] = {
    "auto": "auto",
    "none": "none",
    "any": "required",
    "tool": "required",
}


def decode_request(body: Any, stored: Stored, strict: bool = True) -> Request:
    read = Reader(strict)
    body = read.body(body)
    model = read.model(body)
    if body.get("max_tokens") is None:
        read.missing("max_tokens")
    # Zero is legal: it only warms the cache.
    read.token_limit(body, "max_tokens", least=0)
    read.number(body, "top_p", 0, 1)
    messages = read_turns(read, body)
    choice = read.optional(body, "tool_choice", dict) or {"type": "auto"}
    kind, forced = _choice(read, choice, as_objects(body.get("tools")))
    stream = read.optional(body, "stream", bool) or False
    return Request(
        model=model,
        messages=messages,
        tools=_tools(read, body),
        tool_choice=_CHOICES.get(kind, "auto"),
        forced_tool=forced,
        parallel_calls=choice.get("disable_parallel_tool_use") is not True,
        response_schema=_schema(read, body),
        stream=stream,
        stream_usage=stream,
        temperature=read.number(body, "temperature", 0, 1),
        cache_markers=_cache_markers(read, body),
        parameters={key: value for key, value in body.items() if key not in _CONVERSATION},
    )


def _tools(read: Reader, body: Json) -> tuple[OfferedTool, ...]:
    tools = []
    for item, where in read.each(read.optional(body, "tools", list), "tools"):
        if item.get("type") not in (None, "custom", "function"):
            continue
        name = read.name(item, where)
        schema = read.required(item, "input_schema", dict, where)
        if schema.get("type") != "object":
            read.invalid(where + "input_schema.type", "the schema must have type 'object'")
        description = read.optional(item, "description", str, where) or ""
        tools.append(OfferedTool(name, description, schema, item.get("strict") is True))
    if len({tool.name for tool in tools}) < len(tools):
        read.invalid("tools", "tool names must be unique")
    return tuple(tools)


def _choice(read: Reader, choice: Json, tools: list[Json]) -> tuple[str, str | None]:
    kind = read.required(choice, "type", str, "tool_choice.")
    if kind not in _CHOICES:
        read.invalid("tool_choice.type", f"expected one of {', '.join(_CHOICES)}")
    if kind in ("any", "tool") and not tools:
        read.invalid("tool_choice", f"'{kind}' may only be specified while providing tools")
    if kind != "tool":
        return kind, None
    name = read.required(choice, "name", str, "tool_choice.")
    if all(tool.get("name") != name for tool in tools):
        read.invalid("tool_choice.name", f"tool '{name}' is not among the 'tools'")
    return kind, name or None


def _schema(read: Reader, body: Json) -> Json | None:
    config = read.optional(body, "output_config", dict) or {}
    declared = as_object(config.get("format") or body.get("output_format"))
    return read.optional(declared, "schema", dict, "output_config.format.")


def _cache_markers(read: Reader, body: Json) -> int:
    blocks = as_objects(body.get("system")) + as_objects(body.get("tools"))
    for message in as_objects(body.get("messages")):
        blocks += as_objects(message.get("content"))
    marked = sum(1 for block in blocks if block.get("cache_control"))
    if marked > MAX_CACHE_MARKERS:
        limit = f"A maximum of {MAX_CACHE_MARKERS} blocks with cache_control may be provided."
        read.refuse(f"{limit} Found {marked}.")
    inner = [part for block in blocks for part in as_objects(block.get("content"))]
    return marked + sum(1 for holder in (body, *inner) if holder.get("cache_control"))
