"""What OpenAI's endpoints share: errors, function tools and output formats."""

from collections.abc import Sequence
from typing import Any, Literal

from arena.wire.conversation import Message, OfferedTool, Rejected
from arena.wire.payload import Json, as_object, as_objects, dump
from arena.wire.reader import Reader

Choice = Literal["auto", "none", "required"]
CHOICES: dict[str, Choice] = {"auto": "auto", "none": "none", "required": "required"}


def encode_error(error: Rejected) -> bytes:
    if error.status >= 500:
        kind = "server_error"
    elif error.code == "insufficient_quota":
        kind = error.code
    else:
        kind = "requests" if error.status == 429 else "invalid_request_error"
    fields = {"message": error.message, "type": kind, "param": error.param, "code": error.code}
    return dump({"error": fields})


def function_tool(read: Reader, function: Json, where: str) -> OfferedTool:
    name = read.name(function, where)
    description = read.optional(function, "description", str, where) or ""
    parameters = read.optional(function, "parameters", dict, where) or {}
    strict = read.optional(function, "strict", bool, where) or False
    kind = parameters.get("type")
    if isinstance(kind, str) and kind != "object":
        reason = "the schema must have type 'object'"
        read.invalid(where + "parameters", reason, "invalid_function_parameters")
    if strict and (fault := _strict_fault(parameters)):
        read.invalid(where + "parameters", fault, "invalid_function_parameters")
    return OfferedTool(name, description, parameters, strict)


def output_schema(read: Reader, declared: Json, where: str) -> Json:
    read.name(declared, where)
    schema = read.optional(declared, "schema", dict, where) or {}
    if read.optional(declared, "strict", bool, where) and (fault := _strict_fault(schema)):
        read.invalid(where + "schema", fault, "invalid_json_schema")
    return schema


def choice_word(read: Reader, word: Any) -> Choice:
    if isinstance(word, str) and word in CHOICES:
        return CHOICES[word]
    read.invalid("tool_choice", "expected 'none', 'auto', 'required' or an object")
    return "auto"


def check_forced(read: Reader, name: str, tools: Sequence[OfferedTool]) -> None:
    if all(tool.name != name for tool in tools):
        read.invalid("tool_choice", f"no function named '{name}' is among the 'tools'")


def check_json_mode(read: Reader, messages: Sequence[Message], param: str) -> None:
    if not any("json" in message.text.lower() for message in messages):
        read.refuse("The messages must contain the word 'json' to use 'json_object'.", param)


def _strict_fault(schema: Json) -> str | None:
    """Why strict mode refuses a schema: only the two rules that have never been relaxed."""
    pending = [schema]
    while pending:
        node = pending.pop()
        if properties := as_object(node.get("properties")):
            if node.get("additionalProperties") is not False:
                return "in strict mode 'additionalProperties' must be supplied and be false"
            required = node.get("required")
            for key in properties:
                if not isinstance(required, list) or key not in required:
                    return f"in strict mode 'required' must list every property, and lacks '{key}'"
            pending += as_objects([*properties.values()])
        if "items" in node:
            pending.append(as_object(node["items"]))
        if "anyOf" in node:
            pending += as_objects(node["anyOf"])
        if "$defs" in node:
            pending += as_objects([*as_object(node["$defs"]).values()])
    return None
