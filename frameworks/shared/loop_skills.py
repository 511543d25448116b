"""The controls' skills: a list in the prompt, a tool for a body, and a tool for a file."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.adapter import Task, Tool, ToolError


def with_skills(task: Task) -> Task:
    assert task.skills
    files = sorted(task.skills.glob("*/SKILL.md"))
    listed = (f"- {file.parent.name}: {_description(file.read_text('utf-8'))}" for file in files)
    prompt = "\n".join([task.system_prompt, "", "Load a skill when it fits the task:", *listed])
    tools = (
        _reader(task.skills, "load_skill", "Get a skill's instructions.", "skill"),
        _reader(task.skills, "read_skill_file", "Read a file of a skill.", "skill", "path"),
    )
    return replace(task, system_prompt=prompt, tools=(*task.tools, *tools))


@dataclass(frozen=True, kw_only=True)
class Reader(Tool):
    library: Path

    def call(
        self, arguments: dict[str, Any], call_id: str | None = None, context: Any = None
    ) -> str:
        name = f"{arguments.get('skill')}/{arguments.get('path', 'SKILL.md')}"
        file = (self.library / name).resolve()
        if not (file.is_relative_to(self.library.resolve()) and file.is_file()):
            raise ToolError(f"there is no {name}")
        return file.read_text("utf-8")


def _reader(library: Path, name: str, description: str, *arguments: str) -> Reader:
    properties = {argument: {"type": "string"} for argument in arguments}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    return Reader(name, description, schema, url="", library=library)


def _description(text: str) -> str:
    """As much YAML as a description needs: plain, in double quotes, or folded."""
    value = text.split("\ndescription:", 1)[1].split("\n---", 1)[0]
    value = value.replace("\n  ", " ").split("\n")[0].strip()
    return str(json.loads(value)) if value.startswith('"') else value.removeprefix(">-").strip()
