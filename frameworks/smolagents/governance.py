"""The one rule on tools that smolagents has a hook for: a call that must precede the answer."""

from collections.abc import Callable
from typing import Any

from arena.adapter import Task
from frameworks.shared.policy import rules_of


def required_calls(task: Task) -> Callable[..., bool]:
    def required_tools_called(answer: Any, memory: Any, **_: Any) -> bool:
        calls = [call for step in memory.steps for call in getattr(step, "tool_calls", None) or ()]
        for name in rules_of(task, "required"):
            # A code agent's memory holds its code, and no record of the tools that this called.
            if not any(call.name == name or f"{name}(" in str(call.arguments) for call in calls):
                raise ValueError(f"Call {name} first.")
        return True

    return required_tools_called
