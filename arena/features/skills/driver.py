"""Writes the skills out, and finds how a request lets the model list, open and read them."""

import json
import re
import shlex
from typing import Any

from arena.features.skills.keys import CALLS, LIST, USE, Skills
from arena.history.requests import text_of
from arena.model.dialects import completed, properties
from arena.model.scripted import NoWay
from arena.run.driver import Driver
from arena.run.player import Player
from arena.scenario.arguments import parse_arguments, same_tool
from arena.scenario.placeholders import fill_random
from arena.wire.conversation import Call, OfferedTool, Request

NO_WAY = "I have no way to reach that skill."

_SKILL = {"skill", "skills", "capability"}
_FILE = {"resource", "reference", "file"}
_OTHER = {"list", "search", "unload", "script"}

Said = tuple[OfferedTool, dict[str, Any]]


class SkillsDriver(Driver[Skills]):
    def prepare(self, player: Player) -> None:
        folder = player.state_dir / "skills"
        player.task["skills"] = str(folder)
        for skill in self.keys.skills:
            for name, text in skill.contents().items():
                (path := folder / skill.name / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(fill_random(text, self.history.seed), encoding="utf-8")

    def respell(self, request: Request, call: Call) -> Call:
        if call.name not in CALLS:
            return call
        offered = [tool.name for tool in request.tools]
        own = {same_tool(tool.name, offered) for tool in self.item.tools}
        tools = [tool for tool in request.tools if tool.name not in own]
        given = parse_arguments(call.arguments) or {}
        skill, path = given.get("skill", ""), given.get("path", "SKILL.md")
        said = _by_skill_tool(tools, call.name, skill, path)
        if said is None and call.name != LIST and (root := _library(request, self.keys)):
            said = _by_path(tools, f"{root}{skill}/{path}")
        if said is None:
            raise NoWay(NO_WAY)
        tool, arguments = said
        arguments = completed({}, tool.parameters) | arguments
        return Call(call.id, tool.name, json.dumps(arguments, ensure_ascii=False))


def _by_skill_tool(tools: list[OfferedTool], action: str, skill: str, path: str) -> Said | None:
    for tool in tools:
        words, names = _words(tool.name), list(properties(tool.parameters))
        if not words & _SKILL:
            continue
        fitting = (
            name for kind in (_SKILL, {"id", "name"}) for name in names if _words(name) & kind
        )
        which = next(fitting, None)
        others = [name for name in names if name != which]
        if action == LIST:
            if "list" in words:
                return tool, {}
        elif which is None or words & _OTHER:
            continue
        elif action == USE and not words & _FILE:
            return tool, {which: skill}
        elif action != USE and words & _FILE and others:
            # A tool for references alone names them from inside their folder.
            inside = path.removeprefix("references/") if "reference" in words else path
            return tool, {which: skill, others[0]: inside}
    return None


def _by_path(tools: list[OfferedTool], path: str) -> Said | None:
    for tool in tools:
        for name in properties(tool.parameters):
            if "read" in _words(tool.name) and "path" in _words(name):
                return tool, {name: path}
            if name in ("cmd", "command"):
                return tool, {name: f"cat {shlex.quote(path)}"}
    return None


def _library(request: Request, keys: Skills) -> str | None:
    """The folder that holds the skills, where the conversation has named one."""
    names = "|".join(re.escape(skill.name) for skill in keys.skills)
    paths = re.findall(rf"(?<![\w./-])([\w./-]*/)(?:{names})(?![\w-])", text_of(request))
    return paths[-1] if paths else None


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)}
