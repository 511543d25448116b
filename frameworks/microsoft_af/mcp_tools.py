"""Tools from an MCP server. The agent connects to it as it is entered."""

from typing import Any

from agent_framework import MCPStdioTool, MCPStreamableHTTPTool

from arena.adapter import Task


def server(task: Task) -> MCPStdioTool | MCPStreamableHTTPTool:
    assert task.mcp
    options: dict[str, Any] = {"tool_result_content": "content_first"} if task.tuned else {}
    if task.mcp.gated:
        options["approval_mode"] = {"always_require_approval": task.mcp.gated}
    if task.mcp.url:
        return MCPStreamableHTTPTool("arena", task.mcp.url, **options)
    return MCPStdioTool("arena", task.mcp.command, args=task.mcp.args, **options)
