"""Middleware, outermost first. What older releases lack is imported where it is used."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain.agents import middleware as built_in

from arena.adapter import Compaction, Task
from frameworks.shared.policy import Policy

from .models import chat_model


def middleware(task: Task, policy: Policy, extra: Sequence[Any]) -> Iterator[Any]:
    yield built_in.ModelCallLimitMiddleware(run_limit=task.step_limit, exit_behavior="error")
    yield from extra
    if "approval" in task.needs:  # Even with nothing to gate: a paused thread waits at its node.
        gated = task.mcp.gated if task.mcp else [tool.name for tool in task.tools if tool.approval]
        yield built_in.HumanInTheLoopMiddleware(dict.fromkeys(gated, True))
    resumes = task.needs & {"approval", "conversation", "durability", "cancellation"}
    if "patch-calls" in task.settings and resumes:
        from deepagents.middleware.patch_tool_calls import PatchToolCallsMiddleware

        yield PatchToolCallsMiddleware()
    if task.rules:
        from .governance import rules

        yield from rules(task, policy)
    if task.skills:
        from .skill_library import skills

        yield from skills(task.skills)
    if any(need.startswith("code_") for need in task.needs):
        limits: Any = {"command_timeout": task.code_seconds, "termination_timeout": 1}
        host = built_in.HostExecutionPolicy(**limits if task.code_seconds else {})
        yield built_in.ShellToolMiddleware(execution_policy=host)
    if task.compaction:
        yield _shortening(task.compaction, task)
    if task.fallback:
        yield built_in.ModelFallbackMiddleware(chat_model(task.fallback))
    if task.tuned:
        from langchain.agents.middleware import (
            ModelRefusalMiddleware,
            ModelRetryMiddleware,
            ToolErrorMiddleware,
        )

        yield ToolErrorMiddleware(lambda error, _: f"{type(error).__name__}: {error}")
        yield ModelRetryMiddleware(retry_on=_retry_on, on_failure="error", initial_delay=0.1)
        yield ModelRefusalMiddleware()
    if task.model.wire == "messages" and (task.tuned or "prompt_caching" in task.needs):
        from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

        yield AnthropicPromptCachingMiddleware()


def _shortening(bounds: Compaction, task: Task) -> Any:
    if bounds.by == "trimming":
        spares = "keep-effects" in task.settings
        spared = [tool.name for tool in task.tools if tool.effect and spares]
        edit = built_in.ClearToolUsesEdit(trigger=bounds.max_tokens, exclude_tools=spared)
        return built_in.ContextEditingMiddleware(edits=[edit])
    whole: Any = {"trim_tokens_to_summarize": None} if "summarise-all" in task.settings else {}
    return built_in.SummarizationMiddleware(
        chat_model(task.model),
        trigger=("messages", bounds.max_messages),
        keep=("messages", bounds.max_messages // 2),
        **whole,
    )


def _retry_on(error: Exception) -> bool:
    from langchain_core.exceptions import ModelRateLimitError

    return getattr(error, "is_retryable", True) and not isinstance(error, ModelRateLimitError)
