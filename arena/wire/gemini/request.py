"""Reads a generateContent request."""

import re
from typing import Any

from arena.wire.conversation import Call, Choice, Message, OfferedTool, Request, Stored
from arena.wire.gemini.parts import call_of, camel, reasoning_of, spoken
from arena.wire.payload import Json, as_arguments, as_object, as_objects, as_text
from arena.wire.reader import Reader

_CONVERSATION = ("contents", "systemInstruction", "tools")
_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_SIGNS_CALLS = re.compile(r"gemini-([3-9]|\d\d)")
_MODES: dict[str, Choice] = {"AUTO": "auto", "VALIDATED": "auto", "ANY": "required", "NONE": "none"}
_ROLES = ("user", "model", "function", "tool", "")
_NOT_IN_A_SCHEMA = ("$schema", "$ref", "$defs", "const", "exclusiveMinimum", "exclusiveMaximum")
"""`parameters` takes a subset of OpenAPI. `parametersJsonSchema` takes these too."""
_DEEPEST = 64


def read_request(read: Reader, given: Json, stored: Stored) -> Request:
    body = camel(given)
    model = read.model(body).removeprefix("models/")
    config = camel(read.optional(body, "generationConfig", dict))
    read.number(config, "topP", 0, 1)
    read.token_limit(config, "maxOutputTokens")
    tools = _tools(read, body)
    choice, forced = _choice(read, body, tools)
    schema = _schema(read, config, "responseSchema", "responseJsonSchema", "generationConfig.")
    stream = body.get("stream") is True
    return Request(
        model=model,
        messages=_turns(read, body, model),
        tools=tools,
        tool_choice=choice,
        forced_tool=forced,
        response_schema=schema,
        json_mode=schema is None and config.get("responseMimeType") == "application/json",
        stream=stream,
        stream_usage=stream,
        temperature=read.number(config, "temperature", 0, 2),
        cache_markers=int(bool(body.get("cachedContent"))),
        parameters={key: value for key, value in body.items() if key not in _CONVERSATION},
    )


def _each(read: Reader, source: Json, key: str, where: str = "") -> list[tuple[Json, str]]:
    """A lone object stands for an array of one."""
    lone = isinstance(source.get(key), dict)
    items = [source[key]] if lone else read.optional(source, key, list, where)
    return [(camel(item), place) for item, place in read.each(items, where + key)]


def _tools(read: Reader, body: Json) -> tuple[OfferedTool, ...]:
    tools = []
    for group, place in _each(read, body, "tools"):
        for item, where in _each(read, group, "functionDeclarations", place):
            name = read.name(item, where, form=_NAME)
            schema = _schema(read, item, "parameters", "parametersJsonSchema", where)
            description = read.optional(item, "description", str, where) or ""
            tools.append(OfferedTool(name, description, schema or {}))
    if len({tool.name for tool in tools}) < len(tools):
        read.invalid("tools", "duplicate function declaration found")
    return tuple(tools)


def _schema(read: Reader, holder: Json, subset: str, whole: str, where: str) -> Json | None:
    narrow, wide = (read.optional(holder, key, dict, where) for key in (subset, whole))
    if narrow and wide:
        read.invalid(where + whole, f"it must not be set beside '{subset}'")
    return wide if narrow is None else as_object(_json_schema(read, narrow, where + subset, 0))


def _json_schema(read: Reader, given: Any, where: str, depth: int) -> Any:
    """From OpenAPI's subset, with its types in capitals and its `nullable`."""
    if not isinstance(given, dict) or depth > _DEEPEST:
        return given
    schema = camel(given)
    for key in (each for each in _NOT_IN_A_SCHEMA if each in schema):
        read.refuse(f"Invalid JSON payload received. Unknown name \"{key}\" at '{where}'.")
    if isinstance(schema.get("type"), list):
        read.mistyped(f"{where}.type", "a string", schema["type"])

    def inner(member: Any) -> Any:
        return _json_schema(read, member, where, depth + 1)

    if kind := as_text(schema.get("type")).lower():
        schema["type"] = [kind, "null"] if schema.pop("nullable", None) else kind
    if "items" in schema:
        schema["items"] = inner(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = list(map(inner, as_objects(schema["anyOf"])))
    if "properties" in schema:
        schema["properties"] = {k: inner(v) for k, v in as_object(schema["properties"]).items()}
    return schema


def _choice(read: Reader, body: Json, tools: tuple[OfferedTool, ...]) -> tuple[Choice, str | None]:
    where = "toolConfig.functionCallingConfig."
    calling = camel(camel(read.optional(body, "toolConfig", dict)).get("functionCallingConfig"))
    choice = _MODES.get(as_text(calling.get("mode")).upper(), "auto")
    allowed = read.optional(calling, "allowedFunctionNames", list, where) or []
    offered = [tool.name for tool in tools]
    if any(name not in offered for name in allowed):
        read.invalid(where + "allowedFunctionNames", "it must be a subset of the declarations")
    return choice, as_text(allowed[0]) if choice == "required" and len(allowed) == 1 else None


def _turns(read: Reader, body: Json, model: str) -> tuple[Message, ...]:
    system = (
        p for turn, at in _each(read, body, "systemInstruction") for p in _parts(read, turn, at)
    )
    messages = [Message("system", text)] if (text := "\n".join(spoken(list(system)))) else []
    contents = _each(read, body, "contents")
    if not contents:
        read.invalid("contents", "it is not specified")
    waiting: list[Call] = []
    unsigned, answering = "", False
    for turn, where in contents:
        role, parts = read.optional(turn, "role", str, where) or "", _parts(read, turn, where)
        if role not in _ROLES:
            read.invalid(where + "role", "please use a valid role: user, model")
        if not parts:
            read.invalid(where + "parts", "it must not be empty")
        results = [_result(read, p, waiting, where) for p in parts if p.get("functionResponse")]
        calls = [part for part in parts if part.get("functionCall")]
        # One reply may stand in several turns of the model's, as it came in a stream.
        continues = role == "model" and bool(messages) and messages[-1].role == "assistant"
        if not continues:
            _check_answered(read, waiting)
        if calls and not answering:
            read.invalid(where[:-1], "a function call turn must come after a user turn")
        if calls and not waiting and not calls[0].get("thoughtSignature"):
            unsigned = call_of(calls[0]).name or "?"
        messages += results
        text, thought = "\n".join(spoken(parts)), reasoning_of(parts)
        if role == "model":
            made = tuple(map(call_of, calls))
            messages.append(
                Message("assistant", text, made, reasoning=(thought,) if thought else ())
            )
            waiting += made
        elif text or not results:
            messages.append(Message("user", text))
            unsigned = unsigned if results else ""  # Only the present turn's are checked.
        answering = answering or role != "model"
    _check_answered(read, waiting)
    if unsigned and _SIGNS_CALLS.match(model):
        read.refuse(f"Function call `{unsigned}` is missing a thought_signature.")
    return tuple(messages)


def _parts(read: Reader, turn: Json, where: str) -> list[Json]:
    parts = _each(read, turn, "parts", where)
    for part, place in parts:
        read.optional(part, "text", str, place)
        if call := read.optional(part, "functionCall", dict, place):
            read.required(call, "name", str, place + "functionCall.")
            read.optional(call, "args", dict, place + "functionCall.")
    return [part for part, _ in parts]


def _result(read: Reader, part: Json, waiting: list[Call], where: str) -> Message:
    """Ids are optional, so failing one a result belongs to the first call of its name."""
    result = read.optional(part, "functionResponse", dict, where) or {}
    name, given_id = read.required(result, "name", str, where), as_text(result.get("id"))
    response = read.optional(result, "response", dict, where + "functionResponse.") or {}
    call = max(
        waiting, key=lambda c: (bool(c.id) and c.id == given_id, c.name == name), default=None
    )
    if call is None:
        read.refuse("A function response turn must come immediately after a function call turn.")
    else:
        waiting.remove(call)
    key, value = next(iter(response.items()), ("", None))
    wrapped = len(response) == 1 and key in ("output", "result", "error", "content")
    text = as_arguments(value if wrapped and value is not None else response)
    call_id = given_id or (call.id if call else "")
    return Message("tool", text, call_id=call_id, is_error=wrapped and key == "error")


def _check_answered(read: Reader, waiting: list[Call]) -> None:
    if waiting:
        names = ", ".join(call.id or call.name for call in waiting)
        read.refuse(
            "The number of function response parts must equal the number of function call parts "
            f"of the function call turn. These have no response: {names}"
        )
    waiting.clear()
