"""The Pydantic AI model class for each wire."""

from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from arena import adapter


def connect(model: adapter.Model, tuned: bool) -> Model:
    if model.wire == "messages":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(base_url=model.base_url, api_key=model.api_key)
        return AnthropicModel(model.name, provider=anthropic)
    openai = OpenAIProvider(base_url=model.base_url, api_key=model.api_key)
    if model.wire == "responses":
        return OpenAIResponsesModel(model.name, provider=openai)
    if not tuned:
        return OpenAIChatModel(model.name, provider=openai)
    from pydantic_ai.profiles.openai import OpenAIModelProfile

    profile = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,
        openai_chat_streaming_repeats_usage_totals=True,
    )
    return OpenAIChatModel(model.name, provider=openai, profile=profile)


def settings(model: adapter.Model, tuned: bool) -> ModelSettings:
    chosen = ModelSettings()
    if tuned:
        # The client's own default, which RetryOnModelErrors turns to 0 unless it is set.
        chosen["max_retries"] = 2
    if model.temperature is not None:
        chosen["temperature"] = model.temperature
    if model.timeout is not None:
        chosen["timeout"] = model.timeout
    return chosen
