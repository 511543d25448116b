"""Teams in ADK: a `Workflow`, and `sub_agents` that are transferred to or called."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.workflow import START, Workflow

from arena.adapter import Role, Task


def assemble(task: Task, agent_for: Callable[..., LlmAgent]) -> LlmAgent | Workflow:
    assert task.team
    first, *others = task.team.roles

    def agent(role: Role, **options: Any) -> LlmAgent:
        own = replace(task, system_prompt=role.instructions, tools=role.tools)
        return agent_for(own, role.name, description=role.description, **options)

    if task.team.style == "pipeline":
        steps = pairwise([START, *map(agent, task.team.roles)])
        return Workflow(name="pipeline", edges=list(steps))
    if task.team.style == "agent_as_tool":
        return agent(first, sub_agents=[agent(role, mode="single_turn") for role in others])
    following: list[LlmAgent] = []
    for role in reversed(others):
        following = [agent(role, sub_agents=following)]
    return agent(first, sub_agents=following)
