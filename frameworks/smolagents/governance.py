"""The one rule on tools that smolagents has a hook for: a call that must precede the answer."""

from typing import Any

from arena.adapter import Answer, Task
from frameworks.shared.policy import rules_of

from .adapter import build
from .runs import complete


def run(task: Task) -> Answer:
    def required_tools_called(answer: Any, memory: Any, **_: Any) -> bool:
        calls = [call for step in memory.steps for call in getattr(step, "tool_calls", None) or ()]
        for name in rules_of(task, "required"):
            # A code agent's memory holds its code, and no record of the tools that this called.
            if not any(call.name == name or f"{name}(" in str(call.arguments) for call in calls):
                raise ValueError(f"Call {name} first.")
        return True

    agent = build(task)
    agent.final_answer_checks = [required_tools_called]
    return complete(agent, task)
