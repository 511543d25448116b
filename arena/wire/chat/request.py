"""Reads a Chat Completions request."""

import re

from arena.wire import openai
from arena.wire.conversation import Call, Message, OfferedTool, Reasoning, Request, Role, Stored
from arena.wire.payload import Json, as_arguments, as_text
from arena.wire.reader import Reader

_ROLES: dict[str, Role] = {**openai.ROLES, "tool": "tool", "function": "tool"}
_TEXT_KEYS = {"text": "text", "refusal": "refusal"}
_NOT_IN_A_NAME = re.compile(r"[\s<|\\/>]")
_INSTEAD_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")


def read_request(read: Reader, body: Json, stored: Stored) -> Request:
    model = read.model(body)
    messages = _messages(read, body)
    tools = _tools(read, body)
    choice, forced = openai.tool_choice(read, body, tools, nested=True)
    shape = read.optional(body, "response_format", dict)
    schema, json_mode = openai.output_format(read, shape, "response_format.", messages, nested=True)
    stream = read.optional(body, "stream", bool) or False
    options = read.optional(body, "stream_options", dict) or {}
    if options and not stream:
        read.invalid("stream_options", "it is only allowed when 'stream' is enabled")
    read.number(body, "top_p", 0, 1)
    read.token_limit(body, "max_tokens")
    read.token_limit(body, "max_completion_tokens")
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
        stream_usage=read.optional(options, "include_usage", bool, "stream_options.") or False,
        temperature=read.number(body, "temperature", 0, 2),
        parameters={key: value for key, value in body.items() if key not in ("messages", "tools")},
    )


def _messages(read: Reader, body: Json) -> tuple[Message, ...]:
    items = read.required(body, "messages", list)
    if not items:
        read.invalid("messages", "empty array; expected at least one message", "empty_array")
    messages = []
    asked: dict[str, bool] = {}  # The open turn's call ids, and whether each has a result.
    for item, where in read.each(items, "messages"):
        message = _message(read, item, where)
        if item.get("role") == "tool":
            if message.call_id not in asked:
                read.refuse(
                    "Invalid parameter: messages with role 'tool' must be a response to a "
                    f"preceding message with 'tool_calls'; none has the id '{message.call_id}'.",
                    where + "tool_call_id",
                )
            elif asked[message.call_id]:
                problem = f"Duplicate value for 'tool_call_id' of '{message.call_id}'."
                read.refuse(f"Invalid parameter: {problem}", where + "tool_call_id")
            asked[message.call_id] = True
        elif asked or message.calls:
            _check_answered(read, asked)
            asked = {call.id: False for call in message.calls}
        messages.append(message)
    _check_answered(read, asked)
    return tuple(messages)


def _check_answered(read: Reader, asked: dict[str, bool]) -> None:
    if not all(asked.values()):
        ids = ", ".join(call_id for call_id, answered in asked.items() if not answered)
        read.refuse(
            "An assistant message with 'tool_calls' must be followed by tool messages responding "
            f"to each 'tool_call_id'. These have no response: {ids}",
            "messages",
        )


def _message(read: Reader, item: Json, where: str) -> Message:
    written = read.word(item, "role", _ROLES, where)
    role = _ROLES.get(written, "user")
    if role != "tool" and "name" in item and _NOT_IN_A_NAME.search(as_text(item["name"])):
        read.invalid(where + "name", r"string does not match pattern '^[^\s<|\\/>]+$'")
    content = item.get("content")
    if type(content) is str:
        text = content
    elif content is None:
        excused = role == "assistant" and any(map(item.get, _INSTEAD_OF_CONTENT))
        if not excused and written != "function":
            read.mistyped(where + "content", "a string or an array", None)
        text = as_text(item.get("refusal"))
    else:
        text = read.text(content, where + "content", _TEXT_KEYS)
    if role == "assistant":
        thought = as_text(item.get("reasoning_content"))
        reasoning = (Reasoning(thought, ""),) if thought else ()
        return Message(role, text, _calls(read, item, where), reasoning=reasoning)
    if written == "tool":
        return Message("tool", text, call_id=read.required(item, "tool_call_id", str, where))
    return Message(role, text)


def _calls(read: Reader, message: Json, at: str) -> tuple[Call, ...]:
    items = read.optional(message, "tool_calls", list, at)
    if items is None:
        return ()
    if not items:
        read.invalid(at + "tool_calls", "empty array; expected at least one call", "empty_array")
    calls = []
    for item, where in read.each(items, at + "tool_calls"):
        call_id = read.required(item, "id", str, where)
        kind, key = (
            ("custom", "input") if item.get("type") == "custom" else ("function", "arguments")
        )
        function = read.required(item, kind, dict, where)
        where = f"{where}{kind}."
        name = read.name(function, where)
        arguments = read.required(function, key, str, where) or as_arguments(function.get(key))
        calls.append(Call(call_id, name, arguments))
    return tuple(calls)


def _tools(read: Reader, body: Json) -> tuple[OfferedTool, ...]:
    items = read.optional(body, "tools", list)
    # Servers differ on an empty array (vLLM began to refuse it in 0.20), so it is accepted.
    if not items:
        for key in ("tool_choice", "parallel_tool_calls"):
            if body.get(key) is not None and not body.get("functions"):
                read.invalid(key, "it is only allowed when 'tools' are specified")
    return tuple(
        openai.function_tool(
            read, read.required(item, "function", dict, where), where + "function."
        )
        for item, where in read.each(items, "tools")
        if read.required(item, "type", str, where) in ("function", "")
    )
