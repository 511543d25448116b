"""Strands Agents: one `Agent`, or a team of them, to which each feature adds its part."""

from dataclasses import replace
from typing import Any

from strands import Agent

from arena.adapter import Answer, Paused, Role, Task
from frameworks.shared.typed import model_class

from .model import model_for
from .runs import ending, invoke
from .tools import declare

STORED_FOR = frozenset({"approval", "conversation", "durability"})


def build(task: Task, **options: Any) -> Any:
    """An `Agent`, a `Swarm` or a `Graph`."""
    hooks: list[Any] = []
    if task.tracing:
        from .traced import export

        export(task.tracing)
    if task.rules:
        from .governance import Guard

        hooks.append(Guard(task))
    if task.needs & STORED_FOR:
        from .sessions import ApprovalHook, session_manager

        hooks.append(ApprovalHook(task))
        options["session_manager"] = session_manager(task)
    if task.team is None:
        return _agent(task, hooks=hooks, **options)
    first, *others = task.team.roles
    delegated = task.team.style == "agent_as_tool"

    def member(role: Role, *delegates: Any, **more: Any) -> Agent:
        own = replace(task, system_prompt=role.instructions, tools=role.tools)
        if role is not first and delegated:
            own = replace(own, output_schema=None)
        named = {"name": role.name, "description": role.description}
        return _agent(own, *delegates, hooks=hooks, **named, **more)

    def delegate(role: Role) -> Any:
        if not (task.tuned and "durability" in task.needs):
            return member(role).as_tool()
        stored = member(role, agent_id=role.name, session_manager=session_manager(task))
        return stored.as_tool(preserve_context=True)

    if delegated:
        return member(first, *map(delegate, others), **options)
    from .teams import orchestrator

    return orchestrator(task.team, [member(role) for role in task.team.roles], **options)


async def run(agent: Any, task: Task) -> Answer | Paused:
    if task.memory and task.memory.action == "erase":
        from .remembering import erase

        await erase(task)
        return Answer(None)
    prompt = task.input
    if task.resume:
        from .sessions import sequel

        prompt = sequel(agent, task)
    if not isinstance(agent, Agent):
        from .teams import orchestrate

        return await orchestrate(agent, prompt, task)
    try:
        result = await invoke(agent, prompt, task)
    finally:
        if task.mcp:
            agent.cleanup()
    if task.memory and agent.memory_manager:
        await agent.memory_manager.flush()
    return ending(result, task)


def _agent(task: Task, *delegates: Any, **options: Any) -> Agent:
    tools = [*map(declare, task.tools), *delegates]
    if task.mcp:
        from .mcp_tools import client

        tools.append(client(task.mcp))
    if any(need.startswith("code_") for need in task.needs):
        from .executor import executor

        tools.append(executor(task))
    if task.skills:
        from strands import AgentSkills

        options["plugins"] = [AgentSkills(task.skills)]
    if "skill_files" in task.needs:
        from strands.vended_tools.read import read

        tools.append(read)
    if task.memory:
        from .remembering import memory_manager

        options["memory_manager"] = memory_manager(task)
    if task.compaction:
        from strands.context_manager import Offload

        offload = Offload.drop if task.compaction.by == "trimming" else Offload.summarize
        strategy = offload("*").when(preserve_recent=task.compaction.max_messages)
        options["context_manager"] = {"strategies": [strategy]}
    elif "overflow-protection" in task.settings:
        options["context_manager"] = {"strategies": ["overflow_protection"], "archive": False}
    if task.tuned:
        options["retry_strategy"] = None
    return Agent(
        model=model_for(task),
        system_prompt=task.system_prompt,
        tools=tools,
        structured_output_model=model_class(task.output_schema) if task.output_schema else None,
        callback_handler=None,
        **options,
    )
