"""Tools from an MCP server."""

from mcp import StdioServerParameters, stdio_client
from strands.tools.mcp import MCPClient

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.mcp
    if task.mcp.url:
        client = MCPClient(url=task.mcp.url)
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        client = MCPClient(lambda: stdio_client(process))
    agent = adapter.build(task, client)
    try:
        return await adapter.run(agent, task)
    finally:
        agent.cleanup()
