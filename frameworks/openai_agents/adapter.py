"""OpenAI Agents SDK: one `Agent`, to which each feature adds its part, driven by `Runner`."""

from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from agents import Agent, AgentOutputSchema, RunConfig, UserError

from arena.adapter import Answer, Paused, Task, Unsupported
from frameworks.shared.policy import with_bounds
from frameworks.shared.typed import model_class

from .model import connect, settings
from .runs import answer, drive
from .tools import declare

STORED_FOR = frozenset({"approval", "conversation", "durability"})


def build(task: Task) -> Agent[Any]:
    if task.team:
        from .teams import joined

        agents = [
            _agent(replace(task, system_prompt=role.instructions, tools=role.tools), role.name)
            for role in task.team.roles
        ]
    else:
        agents = [_agent(task, "Assistant")]
    if task.rules:
        from .governance import govern

        govern(agents, task)
    return joined(agents, task.team) if task.team else agents[0]


async def run(agent: Agent[Any], task: Task) -> Answer | Paused:
    if task.compaction and "conversation" not in task.needs:
        raise Unsupported("it trims a session as a run starts, and nothing within a run")
    config = RunConfig()
    if task.tuned:
        config.tool_not_found_behavior = "return_error_to_model"
        config.tool_error_formatter = lambda failure: str(failure.error) if failure.error else None
    async with AsyncExitStack() as stack:
        for server in agent.mcp_servers:
            stack.push_async_callback(server.cleanup)
            await server.connect()  # type: ignore[no-untyped-call]
        if _has_shell(task):
            from .sandbox import records, workspace

            config.sandbox = await stack.enter_async_context(workspace(task))
            config.group_id = task.session
            if task.memory and task.memory.action == "inspect":
                return Answer(await records(config.sandbox))
        if task.needs & STORED_FOR:
            from .sessions import converse

            return await converse(agent, task, config)
        return answer(await drive(agent, task.input, task, config))


def _agent(task: Task, name: str) -> Agent[Any]:
    options: dict[str, Any] = {
        "instructions": task.system_prompt,
        "model": connect(task),
        "model_settings": settings(task),
        "tools": [declare(tool, task) for tool in with_bounds(task).tools],
        "output_type": _output_type(task.output_schema) if task.output_schema else None,
    }
    if task.mcp:
        from .mcp_tools import server

        options["mcp_servers"] = [server(task)]
    if _has_shell(task):
        from .sandbox import sandbox_agent

        return sandbox_agent(task, name=name, **options)
    return Agent(name, **options)


def _has_shell(task: Task) -> bool:
    return bool(task.skills or task.memory) or any(n.startswith("code_") for n in task.needs)


def _output_type(schema: dict[str, Any]) -> AgentOutputSchema:
    output = model_class(schema)
    try:
        return AgentOutputSchema(output)
    except UserError:  # As for tools; the SDK's message prescribes this cure.
        return AgentOutputSchema(output, strict_json_schema=False)
