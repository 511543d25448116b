"""Reads a Responses request."""

import re
from typing import Any

from arena.wire import openai
from arena.wire.conversation import Call, Message, Reasoning, Request, Stored
from arena.wire.payload import Json, as_arguments, as_objects, as_text
from arena.wire.reader import Reader

_CONVERSATION = ("input", "instructions", "tools")
_TEXT_KEYS = {"input_text": "text", "output_text": "text", "text": "text", "refusal": "refusal"}
_WRONG_PARTS = {"text": "expected 'input_text' or 'output_text', not 'text'"}
# The ids that the encoder gives to output items: kind, reply and, for a call, its place.
_ITEM_ID = re.compile(r"(msg|rs|fc)_([^_]+)(?:_([0-9]{1,6}))?")


def read_request(read: Reader, body: Json, stored: Stored) -> Request:
    model = read.model(body)
    messages = _messages(read, body, stored)
    tools = tuple(
        openai.function_tool(read, item, where)
        for item, where in read.each(read.optional(body, "tools", list), "tools")
        if read.required(item, "type", str, where) == "function"
    )
    choice, forced = openai.tool_choice(read, body, tools, nested=False)
    if body.get("tool_choice") == "required" and not as_objects(body.get("tools")):
        read.invalid("tool_choice", "'required' must be specified with 'tools'")
    shape = read.optional(read.optional(body, "text", dict) or {}, "format", dict, "text.")
    schema, json_mode = openai.output_format(read, shape, "text.format.", messages, nested=False)
    stream = read.optional(body, "stream", bool) or False
    read.number(body, "top_p", 0, 1)
    read.token_limit(body, "max_output_tokens", least=16)
    return Request(
        model=model,
        messages=messages,
        tools=tools,
        tool_choice=choice,
        forced_tool=forced,
        parallel_calls=read.optional(body, "parallel_tool_calls", bool) is not False,
        response_schema=schema,
        json_mode=json_mode,
        stream=stream,
        stream_usage=stream,
        temperature=read.number(body, "temperature", 0, 2),
        parameters={key: value for key, value in body.items() if key not in _CONVERSATION},
    )


def _messages(read: Reader, body: Json, stored: Stored) -> tuple[Message, ...]:
    instructions = read.optional(body, "instructions", str)
    messages = [Message("system", instructions, carried=False)] if instructions else []
    previous = read.optional(body, "previous_response_id", str)
    if previous:
        earlier = stored.get(previous.removeprefix("resp_"))
        if earlier is None:
            text = f"Previous response with id '{previous}' not found."
            read.refuse(text, "previous_response_id", "previous_response_not_found")
        messages += [message for message in earlier or () if message.carried]
    # These name state that the provider holds and that cannot be seen from here.
    hidden = bool(body.get("conversation") or body.get("prompt"))
    given = body.get("input")
    if isinstance(given, str):
        messages.append(Message("user", given))
    elif isinstance(given, list):
        turns, whole = _items(read, given, stored, hidden, body.get("store") is not False)
        messages += turns
        hidden = hidden or not whole
    elif given is not None:
        read.mistyped("input", "a string or an array", given)
    elif not (previous or hidden):
        read.missing("input")
    if not hidden:
        _check_pairs(read, messages)
    return tuple(messages)


def _check_pairs(read: Reader, messages: list[Message]) -> None:
    """This wire pairs by id alone: a result need not stand next to its call."""
    asked = {call.id: place for place, each in enumerate(messages) for call in each.calls}
    answered = {each.call_id: place for place, each in enumerate(messages) if each.role == "tool"}
    for call_id in sorted(set(answered).difference(asked)):
        read.refuse(f"No tool call found for function call output with call_id {call_id}.", "input")
    # An id that comes again needs a result again.
    for call_id in sorted(each for each in asked if answered.get(each, -1) < asked[each]):
        read.refuse(f"No tool output found for function call {call_id}.", "input")


def _items(
    read: Reader, items: list[Any], stored: Stored, hidden: bool, storing: bool
) -> tuple[list[Message], bool]:
    """The messages, and whether every reference among the items could be followed."""
    messages: list[Message] = []
    whole, ids = True, set()
    for item, where in read.each(items, "input"):
        kind, item_id = read.optional(item, "type", str, where), as_text(item.get("id"))
        if item_id and item_id in ids:
            read.refuse(f"Duplicate item found with id {item_id}.", "input")
        ids.add(item_id)
        if kind == "item_reference" or (not kind and "id" in item and "role" not in item):
            if (message := _referred(item_id, stored)) is None and not hidden:
                _not_found(read, item_id)
            whole = whole and message is not None
        else:
            bare = kind == "reasoning" and item_id and not item.get("encrypted_content")
            if bare and not storing and _referred(item_id, stored) is None:
                _not_found(read, item_id)
            message = _message(read, kind or "message", item, where)
        if message:
            _append(messages, message)
    return messages, whole


def _not_found(read: Reader, item_id: str) -> None:
    why = "Items are not persisted when `store` is set to false."
    read.refuse(f"Item with id '{item_id}' not found. {why}", "input")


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
        role = openai.ROLES.get(read.word(item, "role", openai.ROLES, where), "user")
        return Message(role, _text(read, item, "content", where))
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
    if key not in item:
        read.missing(at + key)
    return read.text(item.get(key), at + key, _TEXT_KEYS, _WRONG_PARTS)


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
