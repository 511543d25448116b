"""Reads a Messages request."""

import re
from typing import Any

from arena.wire.conversation import (
    Call,
    Choice,
    Message,
    OfferedTool,
    Reasoning,
    Request,
    Role,
    Stored,
)
from arena.wire.pairing import Words, check_pairs
from arena.wire.payload import Json, as_arguments, as_object, as_objects, as_text, listed
from arena.wire.reader import Reader

MAX_CACHE_MARKERS = 4

_CONVERSATION = ("messages", "system", "tools")
_CHOICES: dict[str, Choice] = {
    "auto": "auto",
    "none": "none",
    "any": "required",
    "tool": "required",
}
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system"}
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
_ONLY_FROM = {"tool_use": "assistant", "tool_result": "user"}


def read_request(read: Reader, body: Json, stored: Stored) -> Request:
    model = read.model(body)
    if body.get("max_tokens") is None:
        read.missing("max_tokens")
    # Zero is legal: it only warms the cache.
    read.token_limit(body, "max_tokens", least=0)
    read.number(body, "top_p", 0, 1)
    messages = _turns(read, body)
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
    kind = read.word(choice, "type", _CHOICES, "tool_choice.")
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
    blocks += listed(as_objects(body.get("messages")), "content")
    marked = sum(1 for block in blocks if block.get("cache_control"))
    if marked > MAX_CACHE_MARKERS:
        limit = f"A maximum of {MAX_CACHE_MARKERS} blocks with cache_control may be provided."
        read.refuse(f"{limit} Found {marked}.")
    inner = listed(blocks, "content")
    return marked + sum(1 for holder in (body, *inner) if holder.get("cache_control"))


def _turns(read: Reader, body: Json) -> tuple[Message, ...]:
    system = _text(read, body.get("system"), "system")
    messages = [Message("system", system)] if system else []
    items = read.required(body, "messages", list)
    if not items:
        read.invalid("messages", "at least one message is required")
    for item, where in read.each(items, "messages"):
        role = _ROLES.get(read.required(item, "role", str, where))
        if role is None:
            read.invalid(where + "role", "expected 'user' or 'assistant'")
        content = item.get("content")
        may_be_empty = role == "system" or (role == "assistant" and item is items[-1])
        if not may_be_empty:
            _check_filled(read, content, where + "content")
        if isinstance(content, str):
            messages.append(Message(role or "user", content))
        elif isinstance(content, list):
            messages += _turn(read, role or "user", content, where + "content")
        elif role != "system":
            read.mistyped(where + "content", "a string or an array", content)
    check_pairs(read, messages, Words("tool_use", "tool_result", "tool_use_id"))
    return tuple(messages)


def reasoning_of(block: Json) -> Reasoning:
    signature = as_text(block.get("signature")) or as_text(block.get("data"))
    return Reasoning(as_text(block.get("thinking")), signature)


def _check_filled(read: Reader, content: Any, param: str) -> None:
    if content in ("", []):
        read.invalid(param, "only a final assistant message may be empty")
    for block in as_objects(content):
        if block.get("text") == "" and block.get("type") == "text":
            read.invalid(param, "text content blocks must be non-empty")


def _turn(read: Reader, role: Role, content: list[Any], param: str) -> list[Message]:
    texts: list[str] = []
    calls, reasoning, results = [], [], []
    for block, where in read.each(content, param):
        kind = read.required(block, "type", str, where)
        if _ONLY_FROM.get(kind, role) != role:
            read.invalid(where + "type", f"'{kind}' belongs in '{_ONLY_FROM[kind]}' messages")
        if kind == "text":
            texts.append(read.required(block, "text", str, where))
        elif kind == "tool_use":
            calls.append(_call(read, block, where))
        elif kind == "tool_result":
            if texts:
                read.invalid(param, "'tool_result' blocks must come before any text")
            results.append(_result(read, block, where))
        elif kind in ("thinking", "redacted_thinking"):
            read.required(block, "signature" if kind == "thinking" else "data", str, where)
            reasoning.append(reasoning_of(block))
    if results and not texts:
        return results
    return [*results, Message(role, "\n".join(texts), tuple(calls), reasoning=tuple(reasoning))]


def _call(read: Reader, block: Json, where: str) -> Call:
    call_id = read.name(block, where, "id", _CALL_ID)
    name = read.required(block, "name", str, where)
    read.required(block, "input", dict, where)
    return Call(call_id, name, as_arguments(block.get("input")))


def _result(read: Reader, block: Json, where: str) -> Message:
    return Message(
        "tool",
        _text(read, block.get("content"), where + "content"),
        call_id=read.required(block, "tool_use_id", str, where),
        is_error=read.optional(block, "is_error", bool, where) or False,
    )


def _text(read: Reader, content: Any, param: str) -> str:
    return "" if content is None else read.text(content, param, {"text": "text"})
