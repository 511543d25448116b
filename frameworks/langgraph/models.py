"""LangChain's chat model for each wire."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from arena.adapter import Model


def chat_model(model: Model, tuned: bool) -> BaseChatModel:
    options: dict[str, Any] = {"require_finish_signal": True} if tuned else {}
    if model.wire == "messages":
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(  # type: ignore[call-arg]  # mypy sees only the fields' aliases
            model=model.name,
            base_url=model.base_url,
            api_key=SecretStr(model.api_key),
            temperature=model.temperature,
            timeout=model.timeout,
            **options,
        )
    return ChatOpenAI(
        model=model.name,
        base_url=model.base_url,
        api_key=SecretStr(model.api_key),
        temperature=model.temperature,
        timeout=model.timeout,
        use_responses_api=model.wire == "responses",
        stream_usage=True,
        **options,
    )
