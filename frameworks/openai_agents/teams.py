"""Teams in the Agents SDK: `handoffs`, and `Agent.as_tool`."""

from typing import Any

from agents import Agent

from arena.adapter import Answer, Role, Task

from .adapter import answer, declare, drive
from .model import connect, settings


async def run(task: Task) -> Answer:
    assert task.team
    model = connect(task)

    def agent(role: Role) -> Agent[Any]:
        return Agent(
            name=role.name,
            handoff_description=role.description,
            instructions=role.instructions,
            model=model,
            model_settings=settings(task),
            tools=[declare(tool, task) for tool in role.tools],
        )

    first, *others = agents = [agent(role) for role in task.team.roles]
    if task.team.style == "handoff":
        for giver, taker in zip(agents, others, strict=False):
            giver.handoffs.append(taker)
    else:
        first.tools += [each.as_tool(each.name, each.handoff_description) for each in others]
    return answer(await drive(first, task.input, task))
