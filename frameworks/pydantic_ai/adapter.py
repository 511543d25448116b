"""Pydantic AI: an `Agent` with typed tools and a typed output."""

from collections.abc import AsyncIterable, Callable
from typing import Any

from pydantic_ai import Agent, AgentRunResult, RunContext, Tool, UsageLimits
from pydantic_ai.messages import AgentStreamEvent, PartStartEvent, TextPart

from arena import adapter
from arena.adapter import Answer, Task, Usage
from frameworks.shared.typed import Injected, model_class, typed_function

from .capabilities import capabilities
from .model import connect, settings

CONTEXT = Injected("ctx", RunContext[Any], lambda ctx: ctx.tool_call_id, lambda ctx: ctx.deps)


def build(task: Task) -> Agent[Any, Any]:
    return Agent(**agent_options(task))


async def run(agent: Agent[Any, Any], task: Task) -> Answer:
    return answer(await agent.run(task.input, **run_options(task)))


def agent_options(task: Task) -> dict[str, Any]:
    return {
        "model": connect(task.model, task.tuned),
        "model_settings": settings(task.model, task.tuned),
        "instructions": task.system_prompt,
        "tools": [declare(tool) for tool in task.tools],
        "output_type": model_class(task.output_schema) if task.output_schema else str,
        "capabilities": capabilities(task),
        **({"retries": 3} if task.tuned else {}),
    }


def run_options(task: Task) -> dict[str, Any]:
    async def watch(ctx: RunContext[Any], events: AsyncIterable[AgentStreamEvent]) -> None:
        awaited = "text_streaming" in task.needs
        async for event in events:
            if awaited and isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                task.first_text()
                awaited = False

    return {
        "deps": task.context,
        "usage_limits": UsageLimits(request_limit=task.step_limit),
        "event_stream_handler": watch if task.model.stream else None,
    }


def declare(tool: adapter.Tool, decorate: Callable[[Any], Any] = lambda body: body) -> Tool[Any]:
    if tool.route == "typed":
        function = typed_function(tool, CONTEXT, asynchronous=True)
        return Tool(decorate(function), requires_approval=tool.approval)

    async def call(ctx: RunContext[Any], /, **arguments: Any) -> Any:
        return await tool.acall(arguments, ctx.tool_call_id, ctx.deps)

    declared = Tool.from_schema(
        decorate(call), tool.name, tool.description, tool.parameters, takes_ctx=True
    )
    declared.requires_approval = tool.approval
    return declared


def answer(result: AgentRunResult[Any]) -> Answer:
    usage: Any = result.usage
    if callable(usage):  # A method until 2.0.
        usage = usage()
    return Answer(
        result.output, Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)
    )
