"""Tools from an MCP server, to which Letta's server connects."""

from letta_client import Letta, UnprocessableEntityError
from letta_client.types import Tool
from letta_client.types.mcp_server_create_params import Config

from arena.adapter import Unsupported
from arena.adapter.facilities import McpServer


def tools_of(client: Letta, mcp: McpServer) -> list[Tool]:
    config: Config
    if mcp.url:
        config = {"mcp_server_type": "streamable_http", "server_url": mcp.url}
    else:
        config = {"mcp_server_type": "stdio", "command": mcp.command, "args": mcp.args}
    try:
        server = client.mcp_servers.create(server_name="arena", config=config)
    except UnprocessableEntityError as refusal:
        if not mcp.url:
            raise
        # A safeguard that our loopback server trips, and no fault of its client.
        raise Unsupported("it refuses an MCP server on a private address") from refusal
    assert server.id
    return client.mcp_servers.tools.list(server.id)
