"""Tools from an MCP server."""

from typing import Any

from mcp import StdioServerParameters
from smolagents import MCPClient  # type: ignore[import-untyped]

from arena.adapter import McpServer


def client(server: McpServer) -> MCPClient:
    parameters: Any = (
        {"url": server.url, "transport": "streamable-http"}
        if server.url
        else StdioServerParameters(command=server.command, args=server.args)
    )
    return MCPClient(parameters, structured_output=False)
