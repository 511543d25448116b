"""Rules on tools in Agno: a tool hook, a post-hook and `stop_after_tool_call`."""

from collections.abc import Callable
from typing import Any

from agno.exceptions import OutputCheckError

from arena.adapter import Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from .adapter import declare

Call = Callable[..., Any]


def rules(task: Task) -> dict[str, Any]:
    # An MCP tool's signature is the server's, so the hook holds its bounds.
    policy = Policy(task, declared=("terminal",) if task.mcp else ("terminal", "bound"))

    def guard(name: str, function_call: Call, arguments: dict[str, Any]) -> Any:
        if refusal := policy.refusal(name, arguments):
            return refusal
        policy.record(name, str(result := function_call(**arguments)))
        return result

    async def guard_mcp(name: str, function_call: Call, arguments: dict[str, Any]) -> Any:
        if refusal := policy.refusal(name, arguments):
            return refusal
        policy.record(name, (result := await function_call(**arguments)).content)
        return result

    def check_output() -> None:
        if unmet := policy.unmet():
            raise OutputCheckError(unmet)

    tools = [declare(each) for each in with_bounds(task).tools]
    for tool in tools:
        if tool.name in rules_of(task, "terminal"):
            tool.stop_after_tool_call = tool.show_result = True
    hook = guard_mcp if task.mcp else guard
    return {"tools": tools, "tool_hooks": [hook], "post_hooks": [check_output]}
