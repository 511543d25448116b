"""Tools from an MCP server."""

from typing import Any

from agents.mcp import MCPServer, MCPServerStdio, MCPServerStreamableHttp

from arena.adapter import Task
from frameworks.shared.policy import rules_of


def server(task: Task) -> MCPServer:
    assert task.mcp
    options: dict[str, Any] = {}
    if task.mcp.gated:
        options["require_approval"] = dict.fromkeys(task.mcp.gated, "always")
    if forbidden := list(rules_of(task, "forbid")):
        options["tool_filter"] = {"blocked_tool_names": forbidden}
    if task.tuned:
        options |= {"use_structured_content": True, "client_session_timeout_seconds": 60}
    if task.mcp.url:
        return MCPServerStreamableHttp({"url": task.mcp.url}, **options)
    return MCPServerStdio({"command": task.mcp.command, "args": task.mcp.args}, **options)
