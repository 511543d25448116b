"""Teams as Pydantic AI's guide has them: a graph, output functions, and agent delegation."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic_ai import Agent, RunContext, Tool, ToolOutput
from pydantic_ai.usage import RunUsage
from pydantic_graph import GraphBuilder

from arena.adapter import Answer, Role, Task

from .runs import ask


def team(task: Task, assemble: Callable[..., Agent[Any, Any]]) -> Any:
    assert task.team

    def agent(role: Role, **more: Any) -> Agent[Any, Any]:
        own = replace(task, system_prompt=role.instructions, tools=role.tools)
        return assemble(own, name=role.name, **more)

    first, *others = roles = task.team.roles
    if task.team.style == "pipeline":
        return _pipeline([agent(role) for role in roles], task)
    if task.team.style == "agent_as_tool":
        delegates = [
            Tool(_asking(agent(role), task), name=role.name, description=role.description)
            for role in others
        ]
        return agent(first, delegates=delegates)
    handoffs: list[ToolOutput[Any]] = []
    for role in reversed(others):
        taker = _asking(agent(role, handoffs=handoffs), task)
        name = f"hand_off_to_{role.name}"
        handoffs = [ToolOutput(taker, name=name, description=role.description)]
    return agent(first, handoffs=handoffs)


def _asking(agent: Agent[Any, Any], task: Task) -> Callable[..., Awaitable[Any]]:
    async def delegate(ctx: RunContext[Any], request: str) -> Any:
        return (await ask(agent, request, task, usage=ctx.usage)).answer.value

    return delegate


def _pipeline(agents: list[Agent[Any, Any]], task: Task) -> Any:
    # mypy cannot read the type variables of pydantic_graph.
    graph: Any = GraphBuilder(state_type=RunUsage, input_type=Answer, output_type=Answer)

    def step(agent: Agent[Any, Any]) -> Any:
        async def speak(ctx: Any) -> Answer:
            return (await ask(agent, ctx.inputs.value, task, usage=ctx.state)).answer

        return graph.step(speak, node_id=agent.name)

    for before, after in pairwise([graph.start_node, *map(step, agents), graph.end_node]):
        graph.add_edge(before, after)
    return graph.build()


async def run_pipeline(graph: Any, task: Task) -> Answer:
    last: Answer = await graph.run(state=RunUsage(), inputs=Answer(task.input))
    return last
