"""Reads a Responses request."""

from typing import Any

from arena.wire import openai_rules
from arena.wire.conversation import Message, OfferedTool, Request, Stored
from arena.wire.openai_rules import Choice
from arena.wire.payload import Json, as_objects
from arena.wire.reader import Reader
from arena.wire.responses.items import read_items

_CONVERSATION = ("input", "instructions", "tools")


def decode_request(body: Any, stored: Stored, strict: bool = True) -> Request:
    read = Reader(strict)
    body = read.body(body)
    model = read.model(body)
    messages = _messages(read, body, stored)
    tools = tuple(
        openai_rules.function_tool(read, item, where)
        for item, where in read.each(read.optional(body, "tools", list), "tools")
        if read.required(item, "type", str, where) == "function"
    )
    choice, forced = _choice(read, body, tools)
    schema, json_mode = _format(read, body, messages)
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
        turns, whole = read_items(read, given, stored)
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
    asked = [call.id for message in messages for call in message.calls]
    answered = [message.call_id for message in messages if message.role == "tool"]
    for call_id in sorted(set(answered).difference(asked)):
        read.refuse(f"No tool call found for function call output with call_id {call_id}.", "input")
    for call_id in sorted(set(asked).difference(answered)):
        read.refuse(f"No tool output found for function call {call_id}.", "input")


def _choice(read: Reader, body: Json, tools: tuple[OfferedTool, ...]) -> tuple[Choice, str | None]:
    choice = body.get("tool_choice")
    if choice is None:
        return "auto", None
    if not isinstance(choice, dict):
        word = openai_rules.choice_word(read, choice)
        if word == "required" and not as_objects(body.get("tools")):
            read.invalid("tool_choice", "'required' must be specified with 'tools'")
        return word, None
    if choice.get("type") != "function":
        return "required" if choice.get("mode") == "required" else "auto", None
    name = read.required(choice, "name", str, "tool_choice.")
    openai_rules.check_forced(read, name, tools)
    return "required", name or None


def _format(read: Reader, body: Json, messages: tuple[Message, ...]) -> tuple[Json | None, bool]:
    declared = read.optional(read.optional(body, "text", dict) or {}, "format", dict, "text.")
    if not declared:
        return None, False
    kind = read.required(declared, "type", str, "text.format.")
    if kind == "json_schema":
        return openai_rules.output_schema(read, declared, "text.format."), False
    if kind == "json_object":
        openai_rules.check_json_mode(read, messages, "input")
    return None, kind == "json_object"
