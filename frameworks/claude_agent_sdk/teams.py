"""A team in the Claude Agent SDK: subagents, called through the built-in Agent tool."""

from dataclasses import replace

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions

from arena.adapter import Task

from . import adapter
from .adapter import run
from .tools import PREFIX

__all__ = ["build", "run"]


def build(task: Task) -> ClaudeAgentOptions:
    assert task.team
    first = task.team.roles[0]
    options = adapter.build(replace(task, system_prompt=first.instructions))
    options.tools = ["Agent"]
    options.allowed_tools.append("Agent")
    options.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    options.agents = {
        role.name: AgentDefinition(
            description=role.description,
            prompt=role.instructions,
            tools=[PREFIX + tool.name for tool in role.tools]
            + (["Agent"] if role is first else []),
            maxTurns=task.step_limit,
        )
        for role in task.team.roles
    }
    options.extra_args["agent"] = first.name
    return options
