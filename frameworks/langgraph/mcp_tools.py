"""Tools from an MCP server."""

from contextlib import AsyncExitStack

from fastmcp.client.transports import StdioTransport
from langchain.mcp import MCPAdapter
from langchain_core.tools import BaseTool

from arena.adapter import McpServer


async def server_tools(server: McpServer, stack: AsyncExitStack) -> list[BaseTool]:
    target = server.url or StdioTransport(server.command, server.args, keep_alive=False)
    connection = await stack.enter_async_context(MCPAdapter(target))
    return await connection.list_tools()
