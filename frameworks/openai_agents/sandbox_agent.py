"""An agent with a shell. Skills, memory and code all need one."""

from typing import Any

from agents.sandbox import SandboxAgent
from agents.sandbox.capabilities import Capability, Shell

from arena.adapter import Task

from .adapter import declare
from .model import connect, settings


def sandbox_agent(task: Task, *capabilities: Capability, **options: Any) -> SandboxAgent[object]:
    return SandboxAgent(
        name="Assistant",
        instructions=task.system_prompt,
        model=connect(task),
        model_settings=settings(task),
        tools=[declare(tool, task) for tool in task.tools],
        capabilities=[Shell(), *capabilities],
        **options,
    )
