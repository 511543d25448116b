"""Teams in Agent Framework: sequential and handoff orchestrations, and `Agent.as_tool`."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from agent_framework import Agent
from agent_framework.orchestrations import HandoffBuilder, SequentialBuilder

from arena.adapter import Answer, Role, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.team
    style = task.team.style

    def agent(role: Role) -> Agent[Any]:
        return adapter.build(
            replace(task, system_prompt=role.instructions, tools=role.tools),
            name=role.name,
            description=role.description,
            require_per_service_call_history_persistence=style == "handoff",
        )

    first, *others = agents = [agent(role) for role in task.team.roles]
    if style == "agent_as_tool":
        tools = [each.as_tool() for each in others]
        # A response's usage is one agent's, and nothing totals it over the agents that it calls.
        return Answer(adapter.answer(await first.run(task.input, tools=tools), task).value)
    if style == "pipeline":
        # Only a workflow that is run as an agent totals its usage, over the steps that it reports.
        steps = SequentialBuilder(participants=agents, intermediate_output_from="all_other")
        response = await steps.build().as_agent().run(task.input)
        return replace(adapter.answer(response, task), value=response.messages[-1].text)
    handoffs = HandoffBuilder(participants=agents).with_start_agent(first)
    for giver, taker in pairwise(agents):
        handoffs.add_handoff(giver, [taker])
    result = await handoffs.build().run(task.input)
    return Answer(adapter.answer(result.get_outputs()[-1], task).value)
