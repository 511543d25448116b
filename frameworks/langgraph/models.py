"""LangChain's chat model for each wire."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from arena.adapter import Model


def chat_model(model: Model) -> BaseChatModel:
    if model.wire == "messages":
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(  # type: ignore[call-arg]  # mypy sees only the fields' aliases
            model=model.name,
            base_url=model.base_url,
            api_key=SecretStr(model.api_key),
            temperature=model.temperature,
            timeout=model.timeout,
            **_whole_replies(ChatAnthropic),
        )
    return ChatOpenAI(
        model=model.name,
        base_url=model.base_url,
        api_key=SecretStr(model.api_key),
        temperature=model.temperature,
        timeout=model.timeout,
        # Left unset, it speaks Chat unless the model needs Responses.
        use_responses_api=True if model.wire == "responses" else None,
        # Both are defaults at the provider's own address, which a base_url switches off.
        stream_usage=True,
        **_whole_replies(ChatOpenAI),
    )


def _whole_replies(kind: type[BaseChatModel]) -> dict[str, Any]:
    """An older release lacks the setting, and would send it to the provider."""
    return dict.fromkeys({"require_finish_signal"} & kind.model_fields.keys(), True)
