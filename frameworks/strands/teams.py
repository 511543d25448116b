"""Teams in Strands: a `Graph`, a `Swarm`, and `Agent.as_tool`."""

from dataclasses import replace
from itertools import pairwise

from strands import Agent
from strands.multiagent import GraphBuilder, Status, Swarm, SwarmResult
from strands.multiagent.graph import Graph
from strands.types.tools import AgentTool

from arena.adapter import Answer, Role, Stopped, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.team
    first, *others = task.team.roles
    if task.team.style == "agent_as_tool":
        delegates = [_agent(role, task).as_tool() for role in others]
        led = await adapter.invoke(_agent(first, task, *delegates), task.input, task)
        assert led.invocation_context  # Its usage includes the delegates', as `metrics` does not.
        return Answer(adapter.answer(led, task).value, adapter.usage(led.invocation_context.usage))

    agents = [_agent(role, task) for role in task.team.roles]
    team = Swarm(agents) if task.team.style == "handoff" else _chain(agents)
    result = await team.invoke_async(task.input, limits={"turns": task.step_limit})
    if result.status is not Status.COMPLETED:
        raise Stopped(f"status {result.status.value}: {result}")
    ran = result.node_history if isinstance(result, SwarmResult) else result.execution_order
    reply = adapter.answer(result.results[ran[-1].node_id].get_agent_results()[-1], task)
    return Answer(reply.value, adapter.usage(result.accumulated_usage))


def _agent(role: Role, task: Task, *delegates: AgentTool) -> Agent:
    own = replace(task, system_prompt=role.instructions, tools=role.tools)
    return adapter.build(own, *delegates, name=role.name, description=role.description)


def _chain(agents: list[Agent]) -> Graph:
    builder = GraphBuilder()
    for before, after in pairwise([builder.add_node(agent) for agent in agents]):
        builder.add_edge(before, after)
    return builder.build()
