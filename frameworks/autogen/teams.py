"""Teams in AgentChat: `RoundRobinGroupChat`, `Swarm` and `AgentTool`."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Handoff, Team, TerminationCondition
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat, Swarm
from autogen_agentchat.tools import AgentTool

from arena.adapter import Role, Task


def assemble(task: Task, agent_for: Callable[..., AssistantAgent]) -> AssistantAgent | Team:
    assert task.team
    first, *others = roles = task.team.roles

    def agent(role: Role, **options: Any) -> AssistantAgent:
        own = replace(task, system_prompt=role.instructions, tools=role.tools)
        return agent_for(own, role.name, description=role.description, **options)

    if task.team.style == "pipeline":
        return RoundRobinGroupChat([agent(role) for role in roles], max_turns=len(roles))
    if task.team.style == "agent_as_tool":
        return agent(first, more_tools=[AgentTool(agent(role)) for role in others])
    # At the default of one iteration, each tool result is a message that the whole swarm reads.
    members: list[Any] = [
        agent(role, max_tool_iterations=1, handoffs=[handoff(taker)] if taker else [])
        for role, taker in zip_longest(roles, others)
    ]
    answered: list[TerminationCondition] = [TextMessageTermination(role.name) for role in roles]
    limit = task.step_limit * len(roles)
    return Swarm(members, termination_condition=reduce(or_, answered), max_turns=limit)


def handoff(taker: Role) -> Handoff:
    return Handoff(target=taker.name, description=taker.description)
