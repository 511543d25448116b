"""Tools from an MCP server, as toolsets."""

import os
from typing import Any

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.mcp_tool.mcp_session_manager import (
    StdioConnectionParams,
    StreamableHTTPConnectionParams,
)
from google.adk.tools.mcp_tool.mcp_toolset import McpToolset
from mcp import StdioServerParameters

from arena.adapter import Task


def toolsets(task: Task) -> list[McpToolset]:
    assert task.mcp
    if task.tuned:
        os.environ["ADK_ENABLE_MCP_MODERN_PROTOCOL"] = "1"
    server: Any
    if task.mcp.url:
        server = StreamableHTTPConnectionParams(url=task.mcp.url)
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        server = StdioConnectionParams(server_params=process)
        if task.tuned:
            server.timeout = 60
    if not (gated := task.mcp.gated):
        return [McpToolset(connection_params=server)]

    def is_free(tool: BaseTool, readonly_context: object = None) -> bool:
        return tool.name not in gated

    # The gate is set on a whole toolset, and its predicate is not told the tool's name.
    return [
        McpToolset(connection_params=server, tool_filter=gated, require_confirmation=True),
        McpToolset(connection_params=server, tool_filter=is_free),
    ]
