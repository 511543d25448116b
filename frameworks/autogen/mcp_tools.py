"""Tools from an MCP server: a workbench for AgentChat, and tools for Core's `ToolAgent`."""

from typing import Any

from autogen_ext.tools.mcp import (
    McpWorkbench,
    StdioServerParams,
    StreamableHttpServerParams,
    mcp_server_tools,
)

from arena.adapter import Task


def workbench(task: Task) -> McpWorkbench:
    return McpWorkbench(_server(task))


async def adapters(task: Task) -> list[Any]:
    return await mcp_server_tools(_server(task))


def _server(task: Task) -> StdioServerParams | StreamableHttpServerParams:
    assert task.mcp
    if task.mcp.url:
        return StreamableHttpServerParams(url=task.mcp.url)
    patience: dict[str, Any] = {"read_timeout_seconds": 60} if task.tuned else {}
    return StdioServerParams(command=task.mcp.command, args=task.mcp.args, **patience)
