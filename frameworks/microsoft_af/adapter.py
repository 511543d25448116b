"""Microsoft Agent Framework: one Agent, to which each feature of the task adds its part."""

import asyncio
from contextlib import nullcontext
from typing import Any

from agent_framework import Agent, Workflow

from arena.adapter import Answer, Paused, Task
from frameworks.shared.policy import with_bounds

from .model import connect, options
from .replies import answer, respond
from .tools import declare

STORED = {"approval", "conversation", "durability"}


def build(task: Task) -> Agent[Any] | Workflow:
    if task.tracing:
        from .traced import export_spans

        export_spans(task)
    if task.team:
        from .teams import assemble

        return assemble(task, agent_for)
    return agent_for(task)


def agent_for(task: Task, *more_tools: Any, **settings: Any) -> Agent[Any]:
    tools = [*(declare(each, task) for each in with_bounds(task).tools), *more_tools]
    if task.mcp:
        from .mcp_tools import server

        tools.append(server(task))
    if task.compaction:
        from .history import strategy

        settings["compaction_strategy"] = strategy(task)
    settings |= {"context_providers": providers(task), "middleware": middleware(task)}
    return Agent(connect(task), tools=tools, default_options=options(task), **settings)


def providers(task: Task) -> list[Any]:
    found: list[Any] = []
    if task.skills:
        from .skill_library import skills

        found.append(skills(task.skills))
    if task.memory:
        from .remembering import memory

        found.append(memory(task))
    if any(need.startswith("code_") for need in task.needs):
        from .executor import interpreter

        found.append(interpreter(task))
    return found


def middleware(task: Task) -> list[Any]:
    found: list[Any] = []
    if task.needs & STORED:
        from .sessions import ApplyEdits

        found.append(ApplyEdits(task))
    if task.rules and (task.tools or task.mcp):
        from .governance import guards

        found += guards(task)
    return found


async def run(agent: Agent[Any] | Workflow, task: Task) -> Answer | Paused:
    if task.memory and task.memory.action == "erase":
        from .remembering import erase

        return await erase(task)
    running = asyncio.current_task()
    assert running
    with task.on_cancel(running.cancel):
        if isinstance(agent, Workflow):
            from .teams import run_workflow

            return await run_workflow(agent, task, stored=bool(task.needs & STORED))
        async with agent if task.mcp else nullcontext():
            if task.needs & STORED:
                from .sessions import converse

                return await converse(agent, task)
            session = agent.create_session() if "rule_required" in task.needs else None
            return answer(await respond(agent, task, task.input, session), task)
