"""Turns the `system` and `messages` of a Messages request into neutral messages."""

import re
from dataclasses import dataclass, field
from typing import Any

from arena.wire.conversation import Call, Message, Reasoning, Role
from arena.wire.payload import Json, as_arguments, as_objects, as_text
from arena.wire.reader import Reader

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system"}
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
_ONLY_FROM = {"tool_use": "assistant", "tool_result": "user"}


@dataclass(slots=True)
class _Blocks:
    texts: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    reasoning: list[Reasoning] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)


def read_turns(read: Reader, body: Json) -> tuple[Message, ...]:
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
    _check_pairs(read, messages)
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
    found = _Blocks()
    for block, where in read.each(content, param):
        kind = read.required(block, "type", str, where)
        if _ONLY_FROM.get(kind, role) != role:
            read.invalid(where + "type", f"'{kind}' belongs in '{_ONLY_FROM[kind]}' messages")
        if kind == "text":
            found.texts.append(read.required(block, "text", str, where))
        elif kind == "tool_use":
            found.calls.append(_call(read, block, where))
        elif kind == "tool_result":
            if found.texts:
                read.invalid(param, "'tool_result' blocks must come before any text")
            found.results.append(_result(read, block, where))
        elif kind in ("thinking", "redacted_thinking"):
            read.required(block, "signature" if kind == "thinking" else "data", str, where)
            found.reasoning.append(reasoning_of(block))
    if found.results and not found.texts:
        return found.results
    text = "\n".join(found.texts)
    return [*found.results, Message(role, text, (*found.calls,), reasoning=(*found.reasoning,))]


def _call(read: Reader, block: Json, where: str) -> Call:
    call_id = read.required(block, "id", str, where)
    if not _CALL_ID.fullmatch(call_id):
        read.invalid(where + "id", f"string does not match pattern '^{_CALL_ID.pattern}$'")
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
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        read.mistyped(param, "a string or an array", content)
        return as_arguments(content)
    return "\n".join(
        read.required(block, "text", str, where)
        for block, where in read.each(content, param)
        if read.required(block, "type", str, where) == "text"
    )


def _check_pairs(read: Reader, messages: list[Message]) -> None:
    """The provider joins neighbouring messages of one role, so a turn may span several."""
    seen: set[str] = set()
    waiting: dict[str, None] = {}
    previous = ""
    for message in messages:
        if message.role == "system":
            continue
        if message.role == "tool":
            if message.call_id not in waiting:
                read.refuse(
                    f"unexpected `tool_use_id` found in `tool_result` blocks: {message.call_id}. "
                    "Each must answer, once, a `tool_use` block in the previous message."
                )
            waiting.pop(message.call_id, None)
        elif not message.role == previous == "assistant":
            _check_answered(read, waiting)
        for call in message.calls:
            if call.id in seen:
                read.refuse(f"`tool_use` ids must be unique: {call.id}")
            seen.add(call.id)
            waiting[call.id] = None
        previous = message.role
    _check_answered(read, waiting)


def _check_answered(read: Reader, waiting: dict[str, None]) -> None:
    if waiting:
        problem = "`tool_use` ids were found without `tool_result` blocks immediately after"
        read.refuse(f"{problem}: {', '.join(waiting)}.")
