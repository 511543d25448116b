"""Tools from an MCP server, to which Letta's server connects."""

from letta_client import UnprocessableEntityError
from letta_client.types.mcp_server_create_params import Config

from arena.adapter import Answer, Paused, Task, Unsupported

from . import adapter


def run(task: Task) -> Answer | Paused:
    assert task.mcp
    config: Config
    if task.mcp.url:
        config = {"mcp_server_type": "streamable_http", "server_url": task.mcp.url}
    else:
        config = {"mcp_server_type": "stdio", "command": task.mcp.command, "args": task.mcp.args}
    agent = adapter.build(task)
    try:
        server = agent.client.mcp_servers.create(server_name="arena", config=config)
    except UnprocessableEntityError as refusal:
        if not task.mcp.url:
            raise
        # A safeguard that our loopback server trips, and no fault of its client.
        raise Unsupported("it refuses an MCP server on a private address") from refusal
    assert server.id
    for tool in agent.client.mcp_servers.tools.list(server.id):
        agent.client.agents.tools.attach(tool.id, agent_id=agent.id)
    return adapter.run(agent, task)
