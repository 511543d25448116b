"""Reads a Converse request."""

import re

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
from arena.wire.payload import (
    Json,
    as_arguments,
    as_object,
    as_objects,
    as_text,
    listed,
    load,
    within,
)
from arena.wire.reader import Reader

MAX_CACHE_POINTS = 4

_CONVERSATION = ("messages", "system", "toolConfig")
_NAME, _CALL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}"), re.compile(r"[a-zA-Z0-9_.:-]{1,64}")
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system"}
_WORDS = Words("toolUse", "toolResult", "toolUseId")


def read_request(read: Reader, body: Json, stored: Stored) -> Request:
    model, config = read.model(body), read.optional(body, "inferenceConfig", dict) or {}
    read.token_limit(config, "maxTokens")
    read.number(config, "topP", 0, 1)
    tool_config = read.optional(body, "toolConfig", dict)
    messages, tools = _turns(read, body), _tools(read, tool_config)
    if tool_config is None and any(message.calls for message in messages):
        read.refuse(
            "The toolConfig field must be defined when using toolUse and toolResult blocks."
        )
    choice = as_object((tool_config or {}).get("toolChoice"))
    forced = as_text(as_object(choice.get("tool")).get("name")) or None
    if forced and all(tool.name != forced for tool in tools):
        read.invalid("toolConfig.toolChoice", f"tool '{forced}' is not among the 'tools'")
    kind: Choice = "required" if choice.keys() & {"any", "tool"} else "auto"
    stream = body.get("stream") is True
    parameters = {key: value for key, value in body.items() if key not in _CONVERSATION}
    return Request(
        model=model,
        messages=messages,
        tools=tools,
        tool_choice=kind,
        forced_tool=forced,
        response_schema=_schema(read, body),
        stream=stream,
        stream_usage=stream,
        temperature=read.number(config, "temperature", 0, 1),
        cache_markers=_cache_points(read, body),
        parameters=parameters | ({"toolChoice": choice} if choice else {}),
    )


def reasoning_of(content: Json) -> Reasoning:
    plain = as_object(content.get("reasoningText"))
    signature = as_text(plain.get("signature")) or as_text(content.get("redactedContent"))
    return Reasoning(as_text(plain.get("text")), signature)


def _tools(read: Reader, config: Json | None) -> tuple[OfferedTool, ...]:
    items = [] if config is None else read.required(config, "tools", list, "toolConfig.")
    if config is not None and not items:
        read.invalid("toolConfig.tools", "it must have a length of at least 1")
    tools = []
    for item, place in read.each(items, "toolConfig.tools"):
        if (spec := read.optional(item, "toolSpec", dict, place)) is None:
            continue
        where = place + "toolSpec."
        name, holder = (
            read.name(spec, where, form=_NAME),
            read.required(spec, "inputSchema", dict, where),
        )
        schema = read.required(holder, "json", dict, where + "inputSchema.")
        if schema.get("type") != "object":
            read.invalid(where + "inputSchema.json.type", "it must be 'object'")
        if (description := read.optional(spec, "description", str, where)) == "":
            read.invalid(where + "description", "it must have a length of at least 1")
        tools.append(OfferedTool(name, description or "", schema, spec.get("strict") is True))
    if len({tool.name for tool in tools}) < len(tools):
        read.invalid("toolConfig.tools", "tool names must be unique")
    return tuple(tools)


def _schema(read: Reader, body: Json) -> Json | None:
    holders = [body]
    for key in ("outputConfig", "textFormat", "structure", "jsonSchema"):
        holders = within(holders, key)
    try:
        return as_object(load(read.required(holders[0], "schema", str))) if holders else None
    except ValueError:
        read.invalid("outputConfig.textFormat", "its schema must be JSON, given as a string")
        return None


def _cache_points(read: Reader, body: Json) -> int:
    blocks = listed([body], "system") + listed(within([body], "toolConfig"), "tools")
    blocks += listed(listed([body], "messages"), "content")
    if (marked := len(within(blocks, "cachePoint"))) > MAX_CACHE_POINTS:
        read.refuse(
            f"A maximum of {MAX_CACHE_POINTS} cache points may be provided. Found {marked}."
        )
    return marked


def _turns(read: Reader, body: Json) -> tuple[Message, ...]:
    system = read.each(read.optional(body, "system", list), "system")
    texts = [_text(read, block, where) for block, where in system if "text" in block]
    messages = [Message("system", "\n".join(texts))] if any(texts) else []
    items = read.required(body, "messages", list)
    if [each.get("role") for each in as_objects(items[:1])] in ([], ["assistant"]):
        read.invalid("messages", "a conversation must start with a user message")
    for item, where in read.each(items, "messages"):
        role = _ROLES.get(read.word(item, "role", _ROLES, where), "user")
        if not (content := read.required(item, "content", list, where)):
            read.invalid(where + "content", "it is empty; add a ContentBlock object")
        messages += _turn(read, role, list(read.each(content, where + "content")))
    check_pairs(read, messages, _WORDS)
    return tuple(messages)


def _turn(read: Reader, role: Role, blocks: list[tuple[Json, str]]) -> list[Message]:
    texts, calls, reasoning, results = [], [], [], []
    for block, where in blocks:
        if "toolUse" in block and role != "assistant":
            read.invalid(where + "toolUse", "user messages cannot contain tool uses")
        if "toolResult" in block and role != "user":
            read.invalid(where + "toolResult", "only user messages can contain tool results")
        if "text" in block:
            texts.append(_text(read, block, where))
        elif (use := read.optional(block, "toolUse", dict, where)) is not None:
            calls.append(_call(read, use, where + "toolUse."))
        elif (result := read.optional(block, "toolResult", dict, where)) is not None:
            results.append(_result(read, result, where + "toolResult."))
        elif thought := read.optional(block, "reasoningContent", dict, where):
            reasoning.append(reasoning_of(thought))
    if results and not texts:
        return results
    return [*results, Message(role, "\n".join(texts), tuple(calls), reasoning=tuple(reasoning))]


def _text(read: Reader, block: Json, where: str) -> str:
    if not (text := read.required(block, "text", str, where)).strip():
        read.invalid(where + "text", "the text field in the ContentBlock object is blank")
    return text


def _call(read: Reader, use: Json, where: str) -> Call:
    call_id, name = read.name(use, where, "toolUseId", _CALL_ID), read.name(use, where, form=_NAME)
    read.required(use, "input", dict, where)
    return Call(call_id, name, as_arguments(use.get("input")))


def _result(read: Reader, result: Json, where: str) -> Message:
    content, failed = read.required(result, "content", list, where), result.get("status") == "error"
    if failed and not content:
        read.invalid(where + "content", "it cannot be empty when the status is 'error'")
    blocks = (block for block, _ in read.each(content, where + "content"))
    texts = [
        as_arguments(block[key]) for block in blocks for key in ("text", "json") if key in block
    ]
    call_id = read.required(result, "toolUseId", str, where)
    return Message("tool", "\n".join(texts), call_id=call_id, is_error=failed)
