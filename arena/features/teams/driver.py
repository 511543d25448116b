"""Which role a request is from, and how that request lets it pass work to another."""

import json
import re
from dataclasses import asdict, replace
from typing import Any

from arena.features.teams.keys import TeamSpec
from arena.model.placement import Lost
from arena.run.driver import Driver
from arena.run.player import Player
from arena.scenario.arguments import parse_arguments
from arena.scenario.script import MAIN
from arena.wire.conversation import Call, OfferedTool, Request

_PASSING = {"transfer", "handoff", "delegate"}
_RECIPIENT = {"agent", "subagent", "member", "coworker", "role", "recipient", "target"}
_WORK = {"task", "prompt", "message", "input", "request", "query"}
_ID = r"[\w-]*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_EMPTY: dict[str, Any] = {"object": {}, "array": [], "boolean": False, "integer": 0, "number": 0}


class TeamDriver(Driver[TeamSpec]):
    def prepare(self, player: Player) -> None:
        player.task["team"] = asdict(self.keys)

    def script_for(self, request: Request) -> str:
        if (role := self.keys.speaker(request)) is None:
            raise Lost("the request holds the instructions of no role")
        return MAIN if role is self.keys.roles[0] else role.name

    def respell(self, request: Request, call: Call) -> Call:
        if self.keys.role(call.name) is None:
            return call
        role, task = call.name, str((parse_arguments(call.arguments) or {}).get("task", ""))
        if not request.tools:  # The role is a function in the prompt, to be called from code.
            return replace(call, arguments=json.dumps({"task": task}, ensure_ascii=False))
        offered = [tool for tool in request.tools if self.item.tool(tool.name) is None]
        tool = next((each for each in offered if role in _words(each.name)), None)
        recipient = None
        if tool is None:
            generic = [each for each in offered if _recipient(each)]
            if not generic:
                raise Lost(f"the request offers no tool that passes work to {role}")
            tool = max(generic, key=lambda each: bool(_words(each.name) & _PASSING))
            recipient = _recipient(tool)
            if "id" in _words(recipient or ""):
                role = _id_of(role, request) or role
        arguments = _arguments(tool, recipient, role, task)
        return Call(call.id, tool.name, json.dumps(arguments, ensure_ascii=False))


def _recipient(tool: OfferedTool) -> str | None:
    """The parameter that says who is to get the work."""
    texts = (name for name, schema in _properties(tool).items() if "string" in _types(schema))
    return next((name for name in texts if _words(name) & _RECIPIENT), None)


def _id_of(role: str, request: Request) -> str | None:
    """The UUID, with any prefix, that directly follows the role's name in the system text."""
    system = "\n".join(each.text for each in request.messages if each.role == "system")
    found = re.search(rf"\b{re.escape(role)}[ (:=]+({_ID})", system)
    return found[1] if found else None


def _arguments(tool: OfferedTool, recipient: str | None, role: str, task: str) -> dict[str, Any]:
    required = tool.parameters.get("required") or ()
    arguments: dict[str, Any] = {}
    for name, schema in _properties(tool).items():
        types = _types(schema)
        if name == recipient:
            arguments[name] = role
        elif "string" in types and _words(name) & _WORK and not _words(name) & {"id"}:
            arguments[name] = task
        elif name in required and "null" in types:
            arguments[name] = None
        elif name in required:
            arguments[name] = (schema.get("enum") or [_EMPTY.get(types[0], task)])[0]
    return arguments


def _properties(tool: OfferedTool) -> dict[str, dict[str, Any]]:
    properties = tool.parameters.get("properties")
    pairs = properties.items() if isinstance(properties, dict) else ()
    return {name: schema for name, schema in pairs if isinstance(schema, dict)}


def _types(schema: dict[str, Any]) -> list[str]:
    if branches := [each for each in schema.get("anyOf", ()) if isinstance(each, dict)]:
        return [kind for branch in branches for kind in _types(branch)]
    kind = schema.get("type") or "string"
    return kind if isinstance(kind, list) else [kind]


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
