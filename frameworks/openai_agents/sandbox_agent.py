"""An agent with a shell. Skills, memory and code all need one."""

from typing import Any

from agents.sandbox import SandboxAgent
from agents.sandbox.capabilities import Capabilities, Capability, Shell

from arena.adapter import Task

from .adapter import declare
from .model import connect, settings


def sandbox_agent(task: Task, *capabilities: Capability, **options: Any) -> SandboxAgent[object]:
    # The defaults include a tool that only Responses can carry.
    basics = Capabilities.default() if task.model.wire == "responses" else [Shell()]
    return SandboxAgent(
        name="Assistant",
        instructions=task.system_prompt,
        model=connect(task),
        model_settings=settings(task),
        tools=[declare(tool, task) for tool in task.tools],
        capabilities=[*basics, *capabilities],
        **options,
    )
