"""Tools from an MCP server, to which Letta's server connects."""

from letta_client.types.mcp_server_create_params import Config

from arena.adapter import Answer, Paused, Task

from . import adapter


def run(task: Task) -> Answer | Paused:
    assert task.mcp
    config: Config
    if task.mcp.url:
        config = {"mcp_server_type": "streamable_http", "server_url": task.mcp.url}
    else:
        config = {"mcp_server_type": "stdio", "command": task.mcp.command, "args": task.mcp.args}
    agent = adapter.build(task)
    server = agent.client.mcp_servers.create(server_name="arena", config=config)
    assert server.id
    for tool in agent.client.mcp_servers.tools.list(server.id):
        agent.client.agents.tools.attach(tool.id, agent_id=agent.id)
    return adapter.run(agent, task)
