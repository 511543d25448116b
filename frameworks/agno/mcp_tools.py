"""Tools from an MCP server. `MCPTools` is asynchronous, so the run is too."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any

from agno.agent import Agent
from agno.team import Team
from agno.tools.mcp import MCPTools
from mcp import StdioServerParameters

from arena.adapter import Task
from frameworks.shared.policy import rules_of

from .sessions import record_approvals


async def connected(agent: Agent | Team, start: Callable[[], Any], task: Task) -> Any:
    """The output or the events of the run that `start` begins."""
    assert task.mcp
    options: dict[str, Any] = {"requires_confirmation_tools": task.mcp.gated}
    if terminal := list(rules_of(task, "terminal")):
        options |= {"stop_after_tool_call_tools": terminal, "show_result_tools": terminal}
    if task.tuned:
        options["protocol_mode"] = "auto"
    if task.mcp.url:
        tools = MCPTools(url=task.mcp.url, transport="streamable-http", **options)
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        tools = MCPTools(server_params=process, **options)
    async with tools:
        record_approvals(tools.functions.values(), task)
        agent.add_tool(tools)
        reply = start()
        return await reply if isawaitable(reply) else [event async for event in reply]
