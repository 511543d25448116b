"""Teams in ADK: a `Workflow`, and `sub_agents` that are transferred to or called."""

from itertools import pairwise
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner, Runner
from google.adk.workflow import START, Workflow

from arena.adapter import Role, Task

from .adapter import app_for, llm_agent, run

__all__ = ["build", "run"]


def build(task: Task) -> Runner:
    assert task.team
    first, *others = task.team.roles

    def agent(role: Role, **options: Any) -> LlmAgent:
        options |= {"name": role.name, "description": role.description}
        return llm_agent(task, role.instructions, role.tools, **options)

    root: LlmAgent | Workflow
    if task.team.style == "pipeline":
        steps = pairwise([START, *map(agent, task.team.roles)])
        root = Workflow(name="pipeline", edges=list(steps))
    elif task.team.style == "agent_as_tool":
        root = agent(first, sub_agents=[agent(role, mode="single_turn") for role in others])
    else:
        following: list[LlmAgent] = []
        for role in reversed(others):
            following = [agent(role, sub_agents=following)]
        root = agent(first, sub_agents=following)
    return InMemoryRunner(app=app_for(root, task))
