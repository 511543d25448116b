"""Teams in AgentChat: `RoundRobinGroupChat`, `Swarm` and `AgentTool`."""

from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Handoff, TaskRunner, TerminationCondition
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat, Swarm
from autogen_agentchat.tools import AgentTool

from arena.adapter import Answer, Role, Task

from .adapter import complete
from .models import model_client
from .tools import declare


async def run(task: Task) -> Answer:
    return await complete(assemble(task), task)


def assemble(task: Task) -> TaskRunner:
    assert task.team
    first, *others = roles = task.team.roles
    if task.team.style == "pipeline":
        return RoundRobinGroupChat([agent(role, task) for role in roles], max_turns=len(roles))
    if task.team.style == "agent_as_tool":
        return agent(first, task, *(AgentTool(agent(role, task)) for role in others))
    # At the default of one iteration, each tool result is a message that the whole swarm reads.
    members: list[Any] = [
        agent(role, task, max_tool_iterations=1, handoffs=[handoff(taker)] if taker else [])
        for role, taker in zip_longest(roles, others)
    ]
    answered: list[TerminationCondition] = [TextMessageTermination(role.name) for role in roles]
    limit = task.step_limit * len(roles)
    return Swarm(members, termination_condition=reduce(or_, answered), max_turns=limit)


def agent(role: Role, task: Task, *helpers: AgentTool, **options: Any) -> AssistantAgent:
    serial = task.model.wire == "chat" and bool(helpers or options.get("handoffs"))
    return AssistantAgent(
        role.name,
        model_client(task.model, **({"parallel_tool_calls": False} if serial else {})),
        description=role.description,
        system_message=role.instructions,
        tools=[*(declare(tool, strict=False) for tool in role.tools), *helpers],
        model_client_stream=task.model.stream,
        **{"max_tool_iterations": task.step_limit, **options},
    )


def handoff(taker: Role) -> Handoff:
    return Handoff(target=taker.name, description=taker.description)
