"""Tools from an MCP server."""

from mcp import StdioServerParameters, stdio_client
from strands.tools.mcp import MCPClient

from arena.adapter import McpServer


def client(server: McpServer) -> MCPClient:
    if server.url:
        return MCPClient(url=server.url)
    process = StdioServerParameters(command=server.command, args=server.args)
    return MCPClient(lambda: stdio_client(process))
