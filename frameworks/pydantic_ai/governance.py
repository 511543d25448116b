"""Rules on tools: hooks around each call, and a validator of the output."""

from collections.abc import Callable
from typing import Any

from pydantic_ai import ModelRetry
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.messages import ToolCallPart

from frameworks.shared.policy import Policy


def hooks(policy: Policy) -> Hooks[Any]:
    def before(ctx: Any, /, *, call: ToolCallPart, args: dict[str, Any], **_: Any) -> Any:
        if refusal := policy.refusal(call.tool_name, args):
            raise SkipToolExecution(refusal)
        return args

    def after(ctx: Any, /, *, call: ToolCallPart, result: Any, **_: Any) -> Any:
        policy.record(call.tool_name, str(result))
        return result

    return Hooks(before_tool_execute=before, after_tool_execute=after)


def validator(policy: Policy) -> Callable[[Any], Any]:
    def validate(output: Any) -> Any:
        if unmet := policy.unmet():
            raise ModelRetry(unmet)
        return output

    return validate
