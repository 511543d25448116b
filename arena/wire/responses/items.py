"""Turns the items of a Responses `input` into messages."""

import re
from typing import Any

from arena.wire.conversation import Call, Message, Reasoning, Role, Stored
from arena.wire.payload import Json, as_arguments, as_objects, as_text
from arena.wire.reader import Reader

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_TEXT_KEYS = {"input_text": "text", "output_text": "text", "text": "text", "refusal": "refusal"}
# The ids that the encoder gives to output items: kind, reply and, for a call, its place.
_ITEM_ID = re.compile(r"(msg|rs|fc)_([^_]+)(?:_([0-9]{1,6}))?")


def read_items(read: Reader, items: list[Any], stored: Stored) -> tuple[list[Message], bool]:
    """The messages, and whether every reference among the items could be followed."""
    messages: list[Message] = []
    whole = True
    for item, where in read.each(items, "input"):
        kind = read.optional(item, "type", str, where)
        if kind == "item_reference" or (not kind and "id" in item and "role" not in item):
            message = _referred(as_text(item.get("id")), stored)
            whole = whole and message is not None
        else:
            message = _message(read, kind or "message", item, where)
        if message:
            _append(messages, message)
    return messages, whole


def reasoning_of(item: Json) -> Reasoning:
    parts = as_objects(item.get("summary")) or as_objects(item.get("content"))
    text = "\n".join(as_text(part.get("text")) for part in parts)
    return Reasoning(text, as_text(item.get("encrypted_content")), as_text(item.get("id")))


def _append(messages: list[Message], new: Message) -> None:
    """One assistant turn arrives as several items: its reasoning, its text and each call."""
    last = messages[-1] if messages else None
    if last and last.role == new.role == "assistant" and not (last.text and not new.calls):
        calls, reasoning = last.calls + new.calls, last.reasoning + new.reasoning
        messages[-1] = Message("assistant", last.text or new.text, calls, reasoning=reasoning)
    else:
        messages.append(new)


def _message(read: Reader, kind: str, item: Json, where: str) -> Message | None:
    if kind == "message":
        role = _ROLES.get(read.required(item, "role", str, where))
        if role is None:
            read.invalid(where + "role", f"expected one of {', '.join(_ROLES)}")
        return Message(role or "user", _text(read, item, "content", where))
    if kind == "function_call":
        call_id, name = read.required(item, "call_id", str, where), read.name(item, where)
        text = read.required(item, "arguments", str, where) or as_arguments(item.get("arguments"))
        return Message("assistant", calls=(Call(call_id, name, text),))
    if kind == "function_call_output":
        call_id = read.required(item, "call_id", str, where)
        return Message("tool", _text(read, item, "output", where), call_id=call_id)
    if kind == "reasoning":
        return Message("assistant", reasoning=(reasoning_of(item),))
    return None


def _text(read: Reader, item: Json, key: str, at: str) -> str:
    content = item.get(key)
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        if key not in item:
            read.missing(at + key)
        read.mistyped(at + key, "a string or an array", content)
        return as_arguments(content)
    texts = []
    for part, where in read.each(content, at + key):
        kind = read.required(part, "type", str, where)
        if kind == "text":
            read.invalid(where + "type", "expected 'input_text' or 'output_text', not 'text'")
        if kind in _TEXT_KEYS:
            texts.append(read.required(part, _TEXT_KEYS[kind], str, where))
    return "\n".join(texts)


def _referred(item_id: str, stored: Stored) -> Message | None:
    match = _ITEM_ID.fullmatch(item_id)
    if not match or not (earlier := stored.get(match[2])):
        return None
    turn, place = earlier[-1], int(match[3] or 0)
    if match[1] == "msg":
        return Message("assistant", turn.text)
    if match[1] == "rs":
        return Message("assistant", reasoning=turn.reasoning)
    return Message("assistant", calls=(turn.calls[place],)) if place < len(turn.calls) else None
