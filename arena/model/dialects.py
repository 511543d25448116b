"""How to say a step, read from the request as a real model would read it."""

import json
import re
from dataclasses import replace
from typing import Any

from arena.scenario.arguments import parse_arguments, same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Call, OfferedTool, Request

Said = tuple[str | None, tuple[Call, ...]]

_FENCED = re.compile(r"\A\s*```\w*\n(.*?)(?:\n```)?\s*\Z", re.DOTALL)


def can_call(request: Request) -> bool:
    return wants_code(request) or (bool(request.tools) and request.tool_choice != "none")


def say_calls(request: Request, text: str | None, calls: tuple[Call, ...]) -> Said:
    if wants_code(request):
        # The id rides along in a comment, since code has nowhere else to put one.
        lines = [f"print({call.name}({_keywords(call.arguments)}))  # {call.id}" for call in calls]
        return code_block(request, text, lines), ()
    offered = [tool.name for tool in request.tools]
    return text, tuple(replace(c, name=same_tool(c.name, offered) or c.name) for c in calls)


def say_answer(request: Request, item: Item, text: str, call_id: str) -> Said:
    if not text.strip():
        return text, ()
    answer = _parsed(text) if item.output_schema else text
    if wants_code(request):
        return code_block(request, None, [f"final_answer({answer!r})"]), ()
    if request.tool_choice == "none":
        return text, ()
    own = {same_tool(tool.name, (each.name for each in request.tools)) for tool in item.tools}
    for tool in (each for each in request.tools if each.name not in own):
        if _is_output_tool(tool, item.output_schema):
            fenced = _FENCED.match(text)
            forced = request.tool_choice == "required" or request.forced_tool
            if fenced and not forced:
                break
            # A fence is a habit of prose. No model puts one in a tool's arguments.
            return None, (Call(call_id, tool.name, fenced[1] if fenced else text),)
        if tool.name == "final_answer" and len(names := list(properties(tool.parameters))) == 1:
            return None, (Call(call_id, tool.name, json.dumps({names[0]: answer})),)
    return text, ()


def wants_code(request: Request) -> bool:
    if request.tools:
        return False
    system = "\n".join(message.text for message in request.messages if message.role == "system")
    return "<code>" in system and "final_answer(" in system


def code_block(request: Request, thought: str | None, lines: list[str]) -> str:
    block = "\n".join([f"Thought: {thought or 'Next step.'}", "<code>", *lines, ""])
    stops = request.parameters.get("stop") or request.parameters.get("stop_sequences") or ()
    return block if "</code>" in stops else block + "</code>"


def _keywords(arguments: str) -> str:
    parsed = parse_arguments(arguments)
    if parsed is None:
        return f"**{arguments}"
    if all(name.isidentifier() for name in parsed):
        return ", ".join(f"{name}={value!r}" for name, value in parsed.items())
    return f"**{parsed!r}"


def _is_output_tool(tool: OfferedTool, schema: dict[str, Any] | None) -> bool:
    return schema is not None and properties(tool.parameters).keys() == properties(schema).keys()


def properties(schema: dict[str, Any]) -> dict[str, Any]:
    members = schema.get("properties")
    return members if isinstance(members, dict) else {}


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def completed(given: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """A strict schema requires every member, and spells "left out" as null."""
    left_out = (name for name in schema.get("required") or () if name not in given)
    return given | {name: properties(schema).get(name, {}).get("default") for name in left_out}
