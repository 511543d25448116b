"""Teams as Pydantic AI's guide has them: a graph, output functions, and agent delegation."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic_ai import Agent, RunContext, Tool, ToolOutput
from pydantic_ai.usage import RunUsage
from pydantic_graph import GraphBuilder

from arena.adapter import Answer, Role, Task

from .adapter import agent_options, answer, run_options


async def run(task: Task) -> Answer:
    assert task.team
    if task.team.style == "pipeline":
        return await _pipeline(task.team.roles, task)
    first, *others = task.team.roles
    if task.team.style == "handoff":
        lead = _handing_on(first, others, task)
    else:
        delegates = [
            Tool(_asking(_agent(role, task), task), name=role.name, description=role.description)
            for role in others
        ]
        lead = _agent(first, task, *delegates)
    return answer(await lead.run(task.input, **run_options(task)))


def _agent(role: Role, task: Task, *delegates: Tool[Any], **overrides: Any) -> Agent[Any, Any]:
    options = agent_options(replace(task, system_prompt=role.instructions, tools=role.tools))
    options["tools"] += delegates
    return Agent(name=role.name, **options | overrides)


def _asking(agent: Agent[Any, Any], task: Task) -> Callable[..., Awaitable[Any]]:
    async def ask(ctx: RunContext[Any], request: str) -> Any:
        return (await agent.run(request, usage=ctx.usage, **run_options(task))).output

    return ask


def _handing_on(role: Role, later: list[Role], task: Task) -> Agent[Any, Any]:
    if not later:
        return _agent(role, task)
    taker, *rest = later
    hand_off = ToolOutput(
        _asking(_handing_on(taker, rest, task), task),
        name=f"hand_off_to_{taker.name}",
        description=taker.description,
    )
    return _agent(role, task, output_type=[str, hand_off])


async def _pipeline(roles: tuple[Role, ...], task: Task) -> Answer:
    # mypy cannot read the type variables of pydantic_graph.
    graph: Any = GraphBuilder(state_type=RunUsage, input_type=Answer, output_type=Answer)

    def step(role: Role) -> Any:
        agent = _agent(role, task)

        async def speak(ctx: Any) -> Answer:
            return answer(await agent.run(ctx.inputs.value, usage=ctx.state, **run_options(task)))

        return graph.step(speak, node_id=role.name)

    for before, after in pairwise([graph.start_node, *map(step, roles), graph.end_node]):
        graph.add_edge(before, after)
    last: Answer = await graph.build().run(state=RunUsage(), inputs=Answer(task.input))
    return last
