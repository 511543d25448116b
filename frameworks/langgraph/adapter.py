"""LangGraph, through LangChain's `create_agent`."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
)
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from arena.adapter import Answer, Task, Usage
from frameworks.shared.typed import model_class

from .models import chat_model
from .tools import declare

Agent = CompiledStateGraph[Any, Any, Any, Any]
Middleware = AgentMiddleware[Any, Any]
State = dict[str, Any]


def build(
    task: Task,
    extra: Sequence[Middleware] = (),
    saver: BaseCheckpointSaver[str] | None = None,
    handoffs: Sequence[BaseTool] = (),
) -> Agent:
    middleware: list[Middleware] = [
        ModelCallLimitMiddleware(run_limit=task.step_limit, exit_behavior="error"),
        *extra,
    ]
    if task.fallback:
        middleware.append(ModelFallbackMiddleware(chat_model(task.fallback)))
    if task.tuned:
        middleware.extend(tuned_middleware())
    if task.model.wire == "messages" and (task.tuned or "prompt_caching" in task.needs):
        from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

        middleware.append(AnthropicPromptCachingMiddleware())
    return create_agent(
        chat_model(task.model),
        [*map(declare, task.tools), *handoffs],
        system_prompt=task.system_prompt or None,
        response_format=model_class(task.output_schema) if task.output_schema else None,
        middleware=middleware,
        checkpointer=saver,
    )


def tuned_middleware() -> Iterator[Middleware]:
    from langchain.agents.middleware import (
        ModelRefusalMiddleware,
        ModelRetryMiddleware,
        ToolErrorMiddleware,
    )
    from langchain_core.exceptions import ModelRateLimitError

    def retry_on(error: Exception) -> bool:
        return getattr(error, "is_retryable", True) and not isinstance(error, ModelRateLimitError)

    yield ToolErrorMiddleware(lambda error, _: f"{type(error).__name__}: {error}")
    yield ModelRetryMiddleware(retry_on=retry_on, on_failure="error", initial_delay=0.1)
    yield ModelRefusalMiddleware()


def run(agent: Agent, task: Task) -> Answer:
    meter = UsageMetadataCallbackHandler()
    state = invoke(agent, task, user_turn(task.input), config={"callbacks": [meter]})
    return answer(state, task, meter)


def user_turn(text: str) -> State:
    return {"messages": [{"role": "user", "content": text}]}


def invoke(agent: Agent, task: Task, graph_input: Any, **options: Any) -> State:
    if not task.model.stream:
        return dict(agent.invoke(graph_input, context=task.context, **options))
    state: State = {}
    awaiting_text = "text_streaming" in task.needs
    events: Iterator[Any] = agent.stream(
        graph_input, context=task.context, stream_mode=["messages", "values"], **options
    )
    for mode, data in events:
        if mode == "values":
            state = data
        elif awaiting_text and isinstance(data[0], AIMessageChunk) and data[0].text:
            awaiting_text = False
            task.first_text()
    return state


def answer(state: State, task: Task, meter: UsageMetadataCallbackHandler) -> Answer:
    value = state.get("structured_response") if task.output_schema else state["messages"][-1].text
    return Answer(value, _usage(meter))


def _usage(meter: UsageMetadataCallbackHandler) -> Usage | None:
    """The handler has no figure for replies that do not name their model as they finish."""
    if not (by_model := meter.usage_metadata.values()):
        return None
    return Usage(
        sum(each["input_tokens"] for each in by_model),
        sum(each["output_tokens"] for each in by_model),
        sum(each.get("input_token_details", {}).get("cache_read", 0) for each in by_model),
    )
