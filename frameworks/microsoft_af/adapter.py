"""Microsoft Agent Framework: an Agent on the chat client for the wire."""

import json
from functools import partial
from typing import Any

from agent_framework import (
    Agent,
    AgentResponse,
    AgentSession,
    FunctionInvocationConfiguration,
    FunctionInvocationContext,
    FunctionTool,
    Message,
    tool,
)
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient
from openai import AsyncOpenAI

from arena.adapter import Answer, Task, Tool, Usage
from frameworks.shared.typed import Injected, model_class, typed_function

CONTEXT = Injected(
    "ctx",
    FunctionInvocationContext,
    call_id=lambda ctx: ctx.metadata.get("call_id"),
    context=lambda ctx: ctx.kwargs.get("caller"),
)


def build(task: Task, *more_tools: Any, **settings: Any) -> Agent[Any]:
    options: dict[str, Any] = {"instructions": task.system_prompt or None}
    caching = task.tuned or "prompt_caching" in task.needs
    if caching and task.model.wire == "messages" and task.system_prompt:
        block = {"type": "text", "text": task.system_prompt, "cache_control": {"type": "ephemeral"}}
        options["instructions"] = [block]
    if task.model.temperature is not None:
        options["temperature"] = task.model.temperature
    if task.output_schema:
        options["response_format"] = model_class(task.output_schema)
    tools = [*(declare(each, task) for each in task.tools), *more_tools]
    return Agent(connect(task), tools=tools, default_options=options, **settings)


async def run(agent: Agent[Any], task: Task) -> Answer:
    return answer(await respond(agent, task, task.input), task)


def connect(task: Task) -> Any:
    model = task.model
    connection: dict[str, Any] = {"base_url": model.base_url, "api_key": model.api_key}
    if model.timeout is not None:
        connection["timeout"] = model.timeout
    loop: FunctionInvocationConfiguration = {"max_iterations": task.step_limit}
    if task.tuned:
        loop["include_detailed_errors"] = True
    if model.wire == "messages":
        from agent_framework.anthropic import AnthropicClient
        from anthropic import AsyncAnthropic

        return AnthropicClient(
            model=model.name,
            anthropic_client=AsyncAnthropic(**connection),
            function_invocation_configuration=loop,
        )
    kind = OpenAIChatClient if model.wire == "responses" else OpenAIChatCompletionClient
    return kind(
        model=model.name,
        async_client=AsyncOpenAI(**connection),
        function_invocation_configuration=loop,
    )


def declare(spec: Tool, task: Task) -> FunctionTool:
    extra: dict[str, Any] = {"approval_mode": "always_require"} if spec.approval else {}
    if task.tuned and spec.result == "json":
        extra["result_parser"] = partial(json.dumps, ensure_ascii=False)
    if spec.route == "typed":
        function = typed_function(spec, CONTEXT, describe="annotated", asynchronous=True)
        return tool(function, **extra)

    async def call(ctx: FunctionInvocationContext, **arguments: Any) -> Any:
        return await spec.acall(arguments, CONTEXT.call_id(ctx), CONTEXT.context(ctx))

    return tool(call, name=spec.name, description=spec.description, schema=spec.parameters, **extra)


async def respond(
    agent: Agent[Any],
    task: Task,
    message: str | Message | None,
    session: AgentSession | None = None,
) -> AgentResponse[Any]:
    caller = {"caller": task.context} if task.context else None
    if not task.model.stream:
        return await agent.run(message, session=session, function_invocation_kwargs=caller)
    stream = agent.run(message, session=session, function_invocation_kwargs=caller, stream=True)
    awaiting_text = "text_streaming" in task.needs
    async for update in stream:
        if awaiting_text and update.text:
            task.first_text()
            awaiting_text = False
    return await stream.get_final_response()


def answer(response: AgentResponse[Any], task: Task) -> Answer:
    return Answer(response.value if task.output_schema else response.text, _usage(response))


def _usage(response: AgentResponse[Any]) -> Usage | None:
    if not (counts := response.usage_details):
        return None
    return Usage(
        counts.get("input_token_count") or 0,
        counts.get("output_token_count") or 0,
        counts.get("cache_read_input_token_count"),
    )
