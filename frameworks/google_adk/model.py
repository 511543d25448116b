"""ADK's native model class for each wire."""

from google.adk.models import BaseLlm

from arena.adapter import Model, Task


def model_for(task: Task) -> BaseLlm:
    if task.fallback is None:
        return _connect(task.model, task.tuned)
    from google.adk.models import FallbackModel

    return FallbackModel(
        models=[_connect(each, task.tuned) for each in (task.model, task.fallback)]
    )


def _connect(model: Model, tuned: bool) -> BaseLlm:
    if model.wire == "gemini":
        return _gemini(model, tuned)
    return _anthropic(model) if model.wire == "messages" else _openai(model)


def _gemini(model: Model, tuned: bool) -> BaseLlm:
    from google.adk.models import Gemini
    from google.genai import Client, types

    timeout = None if model.timeout is None else round(model.timeout * 1000)
    retries = types.HttpRetryOptions(attempts=3) if tuned else None
    options = types.HttpOptions(base_url=model.base_url, timeout=timeout, retry_options=retries)
    return Gemini(model=model.name, client=Client(api_key=model.api_key, http_options=options))


def _openai(model: Model) -> BaseLlm:
    from google.adk.integrations.openai import OpenAILlm, OpenAIResponsesLlm
    from openai import NOT_GIVEN, AsyncOpenAI

    client = AsyncOpenAI(
        base_url=model.base_url, api_key=model.api_key, timeout=model.timeout or NOT_GIVEN
    )
    kind = OpenAIResponsesLlm if model.wire == "responses" else OpenAILlm
    return kind(model=model.name, client=client)


def _anthropic(model: Model) -> BaseLlm:
    from anthropic import NOT_GIVEN, AsyncAnthropic
    from google.adk.models.anthropic_llm import AnthropicLlm

    # Later versions of the API have no temperature.
    headers = None if model.temperature is None else {"anthropic-version": "2023-06-01"}
    client = AsyncAnthropic(
        base_url=model.base_url,
        api_key=model.api_key,
        timeout=model.timeout or NOT_GIVEN,
        default_headers=headers,
    )
    return AnthropicLlm(model=model.name, client=client)
