"""Rules on tools in Agno: a tool hook, a post-hook and `stop_after_tool_call`."""

from collections.abc import Callable
from typing import Any

from agno.exceptions import OutputCheckError
from agno.tools import Function

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter


def run(task: Task) -> Answer:
    policy = Policy(task, declared=("terminal", "bound"))

    def guard(name: str, function_call: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        if refusal := policy.refusal(name, arguments):
            return refusal
        result = function_call(**arguments)
        policy.record(name, str(result))
        return result

    def check_output() -> None:
        if unmet := policy.unmet():
            raise OutputCheckError(unmet)

    agent = adapter.build(with_bounds(task), tool_hooks=[guard], post_hooks=[check_output])
    for tool in agent.tools if isinstance(agent.tools, list) else ():
        if isinstance(tool, Function) and tool.name in rules_of(task, "terminal"):
            tool.stop_after_tool_call = tool.show_result = True
    return adapter.run(agent, task)
