"""Opt-in capabilities. Each is imported where it is used, since older releases lack some."""

from collections.abc import Iterator
from typing import Any, NoReturn

from arena.adapter import Task, ToolError
from frameworks.shared.policy import Policy

from .model import connect
from .runs import is_durable


def capabilities(task: Task, policy: Policy) -> Iterator[Any]:
    if task.fallback:
        from pydantic_ai.capabilities import ModelFallback

        yield ModelFallback(connect(task.fallback, task.tuned))
    if task.tuned or "prompt_caching" in task.needs:
        from pydantic_ai.capabilities import Caching

        yield Caching()
    if task.tuned:
        from pydantic_ai.capabilities import Hooks, RaiseContentFilterError, RetryOnModelErrors
        from pydantic_ai.exceptions import ModelEmptyResponseError

        yield Hooks(tool_execute_error=tell_model)
        yield RaiseContentFilterError()
        # HTTP faults are left to the provider's client, by `max_retries` in the settings.
        yield RetryOnModelErrors(retry_on=ModelEmptyResponseError)
    if task.rules:
        from .governance import hooks

        yield hooks(policy)
    if task.tracing:
        from .traced import instrumentation

        yield instrumentation(task)
    if any(need.startswith(("memory", "skill", "history_", "code_")) for need in task.needs):
        from .harness import add_ons

        yield from add_ons(task)
    if is_durable(task):
        from .durable import durability

        yield from durability()
    elif task.team and any(tool.approval for tool in task.tools):
        from .approvals import inline_gate

        yield inline_gate(task)


def tell_model(ctx: Any, /, *, error: Exception, **call: Any) -> NoReturn:
    from pydantic_ai.exceptions import ToolFailed

    if isinstance(error, ToolError):
        raise ToolFailed(str(error)) from error
    raise error
