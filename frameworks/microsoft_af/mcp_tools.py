"""Tools from an MCP server."""

from typing import Any

from agent_framework import MCPStdioTool, MCPStreamableHTTPTool

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.mcp
    options: dict[str, Any] = {"tool_result_content": "content_first"} if task.tuned else {}
    server = (
        MCPStreamableHTTPTool("arena", task.mcp.url, **options)
        if task.mcp.url
        else MCPStdioTool("arena", task.mcp.command, args=task.mcp.args, **options)
    )
    async with server:
        return await adapter.run(adapter.build(task, server), task)
