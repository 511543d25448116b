"""What OpenAI's endpoints share: errors, usage, function tools and output formats.

Chat puts an object's details under a key named for its type. Responses has them in the object
itself, and so is read without `nested`.
"""

from collections.abc import Sequence

from arena.wire.codec import Provider
from arena.wire.conversation import Choice, Message, OfferedTool, Rejected, Role, Usage
from arena.wire.payload import Json, as_count, as_object, as_objects
from arena.wire.reader import Reader

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}


def _error(error: Rejected) -> Json:
    if error.status >= 500:
        kind = "server_error"
    elif error.code == "insufficient_quota":
        kind = error.code
    else:
        kind = "requests" if error.status == 429 else "invalid_request_error"
    fields = {"message": error.message, "type": kind, "param": error.param, "code": error.code}
    return {"error": fields}


PROVIDER = Provider(
    name="openai",
    origin="https://api.openai.com",
    base_path="/v1",
    url_variable="OPENAI_BASE_URL",
    key_variable="OPENAI_API_KEY",
    key_headers=lambda key: {"authorization": f"Bearer {key}"},
    write_error=_error,
    model="gpt-5.4-mini",
    reasoning_model="gpt-5.5",
    fallback_model="gpt-5.4",
)


def read_usage(usage: Json, prompt: str, completion: str) -> Usage | None:
    """`prompt` and `completion` are the wire's names for the two counts."""
    if not usage:
        return None
    return Usage(
        as_count(usage.get(prompt)),
        as_count(usage.get(completion)),
        as_count(as_object(usage.get(f"{prompt}_details")).get("cached_tokens")),
        as_count(as_object(usage.get(f"{completion}_details")).get("reasoning_tokens")),
    )


def write_tool(tool: OfferedTool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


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


def tool_choice(
    read: Reader, body: Json, tools: Sequence[OfferedTool], *, nested: bool
) -> tuple[Choice, str | None]:
    """The choice, and the name of the tool that it forces."""
    choice, where = body.get("tool_choice"), "tool_choice."
    if choice in (None, "auto", "none", "required"):
        return choice or "auto", None
    if not isinstance(choice, dict):
        read.invalid("tool_choice", "expected 'none', 'auto', 'required' or an object")
        return "auto", None
    if choice.get("type") != "function":
        allowed = as_object(choice.get("allowed_tools")) if nested else choice
        return "required" if allowed.get("mode") == "required" else "auto", None
    if nested:
        choice, where = read.required(choice, "function", dict, where), where + "function."
    name = read.required(choice, "name", str, where)
    if all(tool.name != name for tool in tools):
        read.invalid("tool_choice", f"no function named '{name}' is among the 'tools'")
    return "required", name or None


def output_format(
    read: Reader, declared: Json | None, where: str, messages: Sequence[Message], *, nested: bool
) -> tuple[Json | None, bool]:
    """The schema of the reply, and whether JSON of any shape is asked for."""
    if not declared:
        return None, False
    kind = read.required(declared, "type", str, where)
    if kind == "json_object" and not any("json" in each.text.lower() for each in messages):
        problem = "The messages must contain the word 'json' to use 'json_object'."
        read.refuse(problem, "messages" if nested else "input")
    if kind != "json_schema":
        return None, kind == "json_object"
    if nested:
        declared, where = read.required(declared, kind, dict, where), f"{where}{kind}."
    read.name(declared, where)
    schema = read.optional(declared, "schema", dict, where) or {}
    if read.optional(declared, "strict", bool, where) and (fault := _strict_fault(schema)):
        read.invalid(where + "schema", fault, "invalid_json_schema")
    return schema, False


def _strict_fault(schema: Json) -> str | None:
    """Why strict mode refuses a schema: only the rules that have never been relaxed."""
    pending = [schema]
    while pending:
        node = pending.pop()
        kinds, properties = node.get("type"), as_object(node.get("properties"))
        if properties or "object" in (kinds if isinstance(kinds, list) else [kinds]):
            if node.get("additionalProperties") is not False:
                return "in strict mode 'additionalProperties' must be supplied and be false"
            if "properties" not in node:
                return "in strict mode an object must have 'properties'"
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
