"""Tools from an MCP server, as a toolset."""

from typing import Any

from fastmcp.client.transports import StdioTransport
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.toolsets import AbstractToolset

from arena.adapter import McpServer


def toolset(server: McpServer) -> AbstractToolset[Any]:
    target = server.url or StdioTransport(server.command, server.args, keep_alive=False)
    tools: MCPToolset[Any] = MCPToolset(target, id="mcp")  # DBOS names its steps by the id.
    if server.gated:
        return tools.approval_required(lambda ctx, tool, arguments: tool.name in server.gated)
    return tools
