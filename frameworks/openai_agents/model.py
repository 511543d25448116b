"""The Agents SDK's model class and settings for each wire."""

from agents import Model, ModelSettings, OpenAIChatCompletionsModel, OpenAIResponsesModel
from openai import NOT_GIVEN, AsyncOpenAI

from arena.adapter import Task

from .runs import streams


def connect(task: Task) -> Model:
    model = task.model
    if model.wire == "messages":
        from agents.extensions.models.any_llm_model import AnyLLMModel

        return AnyLLMModel(f"anthropic/{model.name}", model.base_url, model.api_key)
    timeout = NOT_GIVEN if model.timeout is None else model.timeout
    client = AsyncOpenAI(base_url=model.base_url, api_key=model.api_key, timeout=timeout)
    if model.wire == "responses":
        return OpenAIResponsesModel(model.name, client)
    if task.tuned:
        return OpenAIChatCompletionsModel(model.name, client, strict_feature_validation=True)
    return OpenAIChatCompletionsModel(model.name, client)


def settings(task: Task) -> ModelSettings:
    model = task.model
    chosen = ModelSettings(temperature=model.temperature)
    if model.wire == "chat" and streams(task):
        chosen.include_usage = True
    if model.wire == "messages":
        chosen.extra_args = {}
        if model.timeout is not None:
            chosen.extra_args["timeout"] = model.timeout
        if task.tuned or "prompt_caching" in task.needs:
            chosen.extra_args["cache_control"] = {"type": "ephemeral"}
    return chosen
