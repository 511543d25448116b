"""Strands' model provider for each wire."""

from typing import TYPE_CHECKING, Any

from strands.models import Model as Provider

from arena.adapter import Model, Task

if TYPE_CHECKING:
    from strands.models.routing import ModelRouter


def model_for(task: Task) -> "Provider | ModelRouter":
    caches = task.tuned or "prompt_caching" in task.needs
    if task.fallback is None:
        return _connect(task.model, caches)
    from strands.models.routing import ModelRouter

    return ModelRouter([_connect(task.model, caches), _connect(task.fallback, caches)])


def _connect(model: Model, caches: bool) -> Provider:
    if model.wire == "bedrock":
        return _bedrock(model, caches)
    client: dict[str, Any] = {"base_url": model.base_url, "api_key": model.api_key}
    if model.timeout is not None:
        client["timeout"] = model.timeout
    params = {} if model.temperature is None else {"temperature": model.temperature}

    if model.wire == "chat":
        from strands.models.openai import OpenAIModel

        return OpenAIModel(
            client_args=client, model_id=model.name, params=params, stream=model.stream
        )
    if model.wire == "responses":
        from strands.models.openai_responses import OpenAIResponsesModel

        return OpenAIResponsesModel(client_args=client, model_id=model.name, params=params)

    from strands.models.anthropic import AnthropicModel

    if model.temperature is not None:
        # Later versions of the API have no temperature.
        client["default_headers"] = {"anthropic-version": "2023-06-01"}
    provider = AnthropicModel(client_args=client, model_id=model.name, params=params)
    if caches:
        from strands.models import CacheConfig

        provider.update_config(model_id=model.name, cache_config=CacheConfig())
    return provider


def _bedrock(model: Model, caches: bool) -> Provider:
    from boto3 import Session  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]
    from strands.models import BedrockModel, CacheConfig

    provider = BedrockModel(
        model_id=model.name,
        boto_session=Session(model.api_key, model.api_key),
        endpoint_url=model.base_url,
        streaming=model.stream,
        boto_client_config=None if model.timeout is None else Config(read_timeout=model.timeout),
    )
    if model.temperature is not None:
        provider.update_config(temperature=model.temperature)
    if caches:
        provider.update_config(cache_config=CacheConfig())
    return provider
