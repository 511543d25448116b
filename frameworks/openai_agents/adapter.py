"""OpenAI Agents SDK: an `Agent` with function tools, driven by `Runner`."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from agents import (
    Agent,
    AgentOutputSchema,
    FunctionTool,
    RunConfig,
    Runner,
    RunResult,
    RunResultStreaming,
    UserError,
    function_tool,
)
from agents.tool_context import ToolContext

from arena.adapter import Answer, Task, Tool, Usage
from frameworks.shared.typed import Injected, model_class, typed_function

from .model import connect, settings

CONTEXT = Injected("ctx", ToolContext[Any], lambda ctx: ctx.tool_call_id, lambda ctx: ctx.context)


def build(task: Task) -> Agent[Any]:
    return Agent(
        name="Assistant",
        instructions=task.system_prompt,
        model=connect(task),
        model_settings=settings(task),
        tools=[declare(tool, task) for tool in task.tools],
        output_type=output_type(task.output_schema) if task.output_schema else None,
    )


async def run(agent: Agent[Any], task: Task) -> Answer:
    return answer(await drive(agent, task.input, task))


async def drive(
    agent: Agent[Any], start: Any, task: Task, **options: Any
) -> RunResult | RunResultStreaming:
    options = run_options(task, **options)
    if not task.model.stream:
        return await Runner.run(agent, start, **options)

    result = Runner.run_streamed(agent, start, **options)
    awaited = "text_streaming" in task.needs
    async for event in result.stream_events():
        if (
            awaited
            and event.type == "raw_response_event"
            and event.data.type == "response.output_text.delta"
        ):
            task.first_text()
            awaited = False
    return result


def run_options(task: Task, **options: Any) -> dict[str, Any]:
    if task.tuned:
        options["run_config"] = replace(
            options.get("run_config") or RunConfig(),
            tool_not_found_behavior="return_error_to_model",
            tool_error_formatter=lambda failure: str(failure.error) if failure.error else None,
        )
    return {"context": task.context, "max_turns": task.step_limit, **options}


def declare(
    tool: Tool, task: Task, decorate: Callable[[Any], Any] = lambda body: body
) -> FunctionTool:
    async def invoke(ctx: ToolContext[Any], arguments: str) -> Any:
        return await tool.acall(json.loads(arguments), ctx.tool_call_id, ctx.context)

    if tool.route == "typed":
        function = typed_function(tool, CONTEXT, asynchronous=True)
        strict = partial(function_tool, decorate(function), needs_approval=tool.approval)
        loose = partial(strict, strict_mode=False)
    else:
        described = (tool.name, tool.description, tool.parameters)
        strict = partial(FunctionTool, *described, decorate(invoke), needs_approval=tool.approval)
        loose = partial(strict, strict_json_schema=False)
    if task.tuned:
        return loose()
    try:
        return strict()
    except UserError:  # Strict mode cannot express this schema, such as a free-form object.
        return loose()


def output_type(schema: dict[str, Any]) -> AgentOutputSchema:
    output = model_class(schema)
    try:
        return AgentOutputSchema(output)
    except UserError:  # As for tools; the SDK's message prescribes this cure.
        return AgentOutputSchema(output, strict_json_schema=False)


def answer(result: RunResult | RunResultStreaming) -> Answer:
    usage = result.context_wrapper.usage
    cached = usage.input_tokens_details.cached_tokens
    return Answer(result.final_output, Usage(usage.input_tokens, usage.output_tokens, cached))
