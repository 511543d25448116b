"""Pydantic AI: one `Agent`, to which each feature adds a capability, a toolset or an output."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, Tool

from arena.adapter import Answer, Paused, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds
from frameworks.shared.typed import model_class

from .capabilities import capabilities
from .model import connect, settings
from .runs import ask, is_durable
from .tools import declare, ending


def build(task: Task) -> Any:
    """An `Agent`, or for a pipeline a graph of them."""
    policy = Policy(task, declared=("terminal", "bound"))
    if task.team:
        from .teams import team

        agent = team(task, lambda role, **more: assemble(role, policy, **more))
    else:
        agent = assemble(task, policy)
    if rules_of(task, "required"):
        from .governance import validator

        agent.output_validator(validator(policy))
    return agent


def assemble(
    task: Task,
    policy: Policy,
    name: str = "assistant",
    delegates: Sequence[Tool[Any]] = (),
    handoffs: Sequence[Any] = (),
) -> Agent[Any, Any]:
    tools, terminal = with_bounds(task).tools, rules_of(task, "terminal")
    outputs = [model_class(task.output_schema) if task.output_schema else str, *handoffs]
    outputs += [ending(tool) for tool in tools if tool.name in terminal]
    if "approval" in task.needs and not (task.team or is_durable(task)):
        outputs.append(DeferredToolRequests)
    options: dict[str, Any] = {"retries": 3} if task.tuned else {}
    if task.mcp:
        from .mcp_tools import toolset

        options["toolsets"] = [toolset(task.mcp)]
    return Agent(
        connect(task.model, task.tuned),
        name=name,
        instructions=task.system_prompt,
        model_settings=settings(task.model, task.tuned),
        tools=[*(declare(tool, task) for tool in tools if tool.name not in terminal), *delegates],
        output_type=outputs,
        capabilities=list(capabilities(task, policy)),
        **options,
    )


async def run(agent: Any, task: Task) -> Answer | Paused:
    if task.memory and task.memory.action == "erase":
        from .harness import erase

        return await erase(task)
    if not isinstance(agent, Agent):
        from .teams import run_pipeline

        return await run_pipeline(agent, task)
    if is_durable(task):
        from .durable import run_workflow

        return await run_workflow(agent, task)
    if task.needs & {"approval", "conversation", "durability", "cancellation"}:
        from .sessions import run_turn

        return await run_turn(agent, task)
    return (await ask(agent, task.input, task)).answer
