"""Opt-in capabilities. Each is imported where it is used, since older releases lack some."""

from typing import Any, NoReturn

from arena.adapter import Task, ToolError

from .model import connect


def capabilities(task: Task) -> list[Any]:
    chosen: list[Any] = []
    if task.fallback:
        from pydantic_ai.capabilities import ModelFallback

        chosen.append(ModelFallback(connect(task.fallback, task.tuned)))
    if task.tuned or "prompt_caching" in task.needs:
        from pydantic_ai.capabilities import Caching

        chosen.append(Caching())
    if task.tuned:
        from pydantic_ai.capabilities import Hooks, RaiseContentFilterError, RetryOnModelErrors
        from pydantic_ai.exceptions import ModelEmptyResponseError

        chosen += [
            Hooks(tool_execute_error=tell_model),
            RaiseContentFilterError(),
            # HTTP faults are left to the provider's client, by `max_retries` in the settings.
            RetryOnModelErrors(retry_on=ModelEmptyResponseError),
        ]
    return chosen


def tell_model(ctx: Any, /, *, error: Exception, **call: Any) -> NoReturn:
    from pydantic_ai.exceptions import ToolFailed

    if isinstance(error, ToolError):
        raise ToolFailed(str(error)) from error
    raise error
