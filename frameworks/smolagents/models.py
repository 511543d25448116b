"""The smolagents model for each wire. Only Chat Completions has a client without LiteLLM."""

from typing import Any

import smolagents  # type: ignore[import-untyped]

from arena.adapter import Model, Task

LITELLM_PREFIX = {"chat": "openai", "responses": "openai/responses", "messages": "anthropic"}


def connect(task: Task) -> smolagents.Model:
    model = task.model
    options: dict[str, Any] = {}
    if model.temperature is not None:
        options["temperature"] = model.temperature
    if model.timeout is not None:
        options["timeout"] = model.timeout
    if task.tuned and model.wire == "chat":
        options["retry"] = False
    if model.wire == "messages" and (task.tuned or "prompt_caching" in task.needs):
        options["cache_control_injection_points"] = [{"location": "message", "role": "system"}]

    if task.fallback:
        both = (model, task.fallback)
        return smolagents.LiteLLMRouterModel(
            # smolagents decides by the group's name whether the model takes `stop`.
            model.name,
            [{"model_name": each.name, "litellm_params": route(each)} for each in both],
            client_kwargs={"fallbacks": [{model.name: [task.fallback.name]}]},
            # smolagents passes these on every call, even as None, over those in the model list.
            api_base=model.base_url,
            api_key=model.api_key,
            **options,
        )
    if model.wire == "chat":
        return smolagents.OpenAIModel(model.name, model.base_url, model.api_key, **options)
    return smolagents.LiteLLMModel(route(model)["model"], model.base_url, model.api_key, **options)


def route(model: Model) -> dict[str, str]:
    return {
        "model": f"{LITELLM_PREFIX[model.wire]}/{model.name}",
        "api_base": model.base_url,
        "api_key": model.api_key,
    }
