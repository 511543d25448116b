"""Rules and approvals in CrewAI: settings of a tool, tool-call hooks and a task's guardrail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from crewai import hooks
from crewai.tools import BaseTool
from crewai.utilities.string_utils import sanitize_tool_name

from arena.adapter import Pending, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from .adapter import declare


def ruled_tools(task: Task) -> list[BaseTool]:
    tools = [declare(each) for each in with_bounds(task).tools]
    for tool in tools:
        tool.result_as_answer = tool.name in rules_of(task, "terminal")
        if limit := rules_of(task, "limit").get(tool.name):
            tool.max_usage_count = limit.times
    return tools


@contextmanager
def registered(task: Task) -> Iterator[Callable[[Any], tuple[bool, Any]] | None]:
    """Hooks are global, so they see every agent's calls. Yields the guardrail, if rules need it."""
    # CrewAI makes an MCP server's tools itself, so the hook holds their limits and bounds.
    policy = Policy(task, declared=() if task.mcp else ("limit", "terminal", "bound"))
    gated = task.mcp.gated if task.mcp else [tool.name for tool in task.tools if tool.approval]
    names = {sanitize_tool_name(tool.name): tool.name for tool in task.tools}

    def name_of(call: hooks.ToolCallHookContext) -> str:
        """A hook is told the name that the model saw, which CrewAI may have rewritten."""
        if task.mcp and call.tool:
            return getattr(call.tool._original_tool, "original_tool_name", call.tool_name)
        return names.get(call.tool_name, call.tool_name)

    def before(call: hooks.ToolCallHookContext) -> bool | None:
        if policy.refusal(name := name_of(call), call.tool_input):
            return False
        if name not in gated:
            return None
        decision = task.ask(Pending(uuid4().hex, name, call.tool_input))
        if decision.arguments is not None:
            call.tool_input.clear()
            call.tool_input.update(decision.arguments)
        return None if decision.approve else False

    def after(call: hooks.ToolCallHookContext) -> None:
        policy.record(name_of(call), call.tool_result or "")

    def guardrail(output: object) -> tuple[bool, Any]:
        unmet = policy.unmet()
        return (False, unmet) if unmet else (True, output)

    hooks.register_before_tool_call_hook(before)
    hooks.register_after_tool_call_hook(after)
    try:
        yield guardrail if task.rules else None
    finally:
        hooks.unregister_before_tool_call_hook(before)
        hooks.unregister_after_tool_call_hook(after)
