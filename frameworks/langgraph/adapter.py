"""LangGraph, through LangChain's `create_agent`. Each feature adds middleware, tools or a store.

The run is asynchronous, since MCP tools are, and since only such a run can be cancelled.
"""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import BaseTool

from arena.adapter import Answer, Paused, Task, Usage
from frameworks.shared.policy import Policy, rules_of, with_bounds
from frameworks.shared.typed import model_class

from .middleware import middleware
from .models import chat_model
from .tools import declare


async def build(task: Task) -> tuple[Any, AsyncExitStack]:
    """The graph, and what to close after its run."""
    stack, policy = AsyncExitStack(), Policy(task, declared=("limit", "terminal", "bound"))
    parts: dict[str, Any] = {}
    if task.mcp:
        from .mcp_tools import server_tools

        parts["tools"] = await server_tools(task.mcp, stack)
    if task.memory:
        from .remembering import memory

        parts["extra"] = await memory(task, stack)
    if task.needs & {"approval", "conversation", "durability", "cancellation"}:
        from .sessions import saver

        parts["checkpointer"] = await saver(task, stack)
    if task.tracing:
        from .traced import tracing

        stack.enter_context(tracing(task))
    if task.team:
        from .teams import team

        return team(task, partial(assemble, policy=policy), parts.get("checkpointer")), stack
    return assemble(task, policy, **parts), stack


def assemble(
    task: Task,
    policy: Policy,
    tools: Sequence[BaseTool] = (),
    extra: Sequence[Any] = (),
    checkpointer: Any = None,
) -> Any:
    tools = [*map(declare, with_bounds(task).tools), *tools]
    for tool in tools:
        tool.return_direct = tool.name in rules_of(task, "terminal")
    return create_agent(
        chat_model(task.model),
        tools,
        system_prompt=task.system_prompt or None,
        response_format=model_class(task.output_schema) if task.output_schema else None,
        middleware=list(middleware(task, policy, extra)),
        checkpointer=checkpointer,
    )


async def run(built: tuple[Any, AsyncExitStack], task: Task) -> Answer | Paused:
    agent, stack = built
    meter = UsageMetadataCallbackHandler()
    config = {"configurable": {"thread_id": task.session}, "callbacks": [meter]}
    graph_input: Any = {"messages": [{"role": "user", "content": task.message or task.input}]}
    async with stack:
        if task.memory and task.memory.action == "erase":
            return Answer(None)  # Done as the memory was opened.
        if task.resume and task.message is None:
            from .sessions import resumption

            graph_input = await resumption(agent, task, config, graph_input)
        running = asyncio.create_task(invoke(agent, task, graph_input, config))
        with task.on_cancel(running.cancel):
            state = await running
    if interrupts := state.get("__interrupt__"):
        from .sessions import pending

        return Paused([call for interrupt in interrupts for call in pending(interrupt)])
    value = state.get("structured_response") if task.output_schema else state["messages"][-1].text
    return Answer(value, usage(meter))


async def invoke(agent: Any, task: Task, graph_input: Any, config: Any) -> Any:
    options: dict[str, Any] = {"context": task.context}
    if "sync" in task.settings and agent.checkpointer:
        options["durability"] = "sync"
    if not task.model.stream:
        return await agent.ainvoke(graph_input, config, **options)
    state, awaiting_text = {}, "text_streaming" in task.needs
    modes = ["messages", "values"]
    async for mode, data in agent.astream(graph_input, config, stream_mode=modes, **options):
        if mode == "values":
            state = data
        elif awaiting_text and isinstance(data[0], AIMessageChunk) and data[0].text:
            awaiting_text = False
            task.first_text()
    return state


def usage(meter: UsageMetadataCallbackHandler) -> Usage | None:
    """The handler has no figure for replies that do not name their model as they finish."""
    if not (by_model := meter.usage_metadata.values()):
        return None
    return Usage(
        sum(each["input_tokens"] for each in by_model),
        sum(each["output_tokens"] for each in by_model),
        sum(each.get("input_token_details", {}).get("cache_read", 0) for each in by_model),
    )
