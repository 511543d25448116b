"""AutoGen's model client for each wire."""

from typing import Any

from autogen_core.models import ChatCompletionClient, ModelFamily, ModelInfo
from autogen_ext.models.openai import OpenAIChatCompletionClient

from arena.adapter import Model


def model_client(
    model: Model, late_system: bool = False, serial: bool = False
) -> ChatCompletionClient:
    options: dict[str, Any] = {
        "model": model.name,
        "base_url": model.base_url,
        "api_key": model.api_key,
        "model_info": ModelInfo(
            family=ModelFamily.UNKNOWN,
            vision=False,
            function_calling=True,
            json_output=True,
            structured_output=model.wire == "chat",
            multiple_system_messages=late_system and model.wire == "chat",
        ),
    }
    if model.temperature is not None:
        options["temperature"] = model.temperature
    if model.timeout is not None:
        options["timeout"] = model.timeout
    if model.wire == "messages":
        from autogen_ext.models.anthropic import AnthropicChatCompletionClient

        return AnthropicChatCompletionClient(**options)
    if serial:
        options["parallel_tool_calls"] = False
    if model.stream:
        options["stream_options"] = {"include_usage": True}
    return OpenAIChatCompletionClient(**options)
