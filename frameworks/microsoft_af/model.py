"""The chat client for each wire, and the options of its requests."""

from typing import Any

from agent_framework import FunctionInvocationConfiguration
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient
from openai import AsyncOpenAI

from arena.adapter import Task
from frameworks.shared.typed import model_class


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


def options(task: Task) -> dict[str, Any]:
    chosen: dict[str, Any] = {"instructions": task.system_prompt or None}
    caching = task.tuned or "prompt_caching" in task.needs
    if caching and task.model.wire == "messages" and task.system_prompt:
        block = {"type": "text", "text": task.system_prompt, "cache_control": {"type": "ephemeral"}}
        chosen["instructions"] = [block]
    if task.model.temperature is not None:
        chosen["temperature"] = task.model.temperature
    if task.output_schema:
        chosen["response_format"] = model_class(task.output_schema)
    local_for = {"durability", "wire_swap"}
    if "no-store" in task.settings:
        local_for.add("conversation")
    if task.model.wire == "responses" and (task.needs & local_for or task.compaction):
        chosen["store"] = False
    return chosen
