"""Tools from an MCP server, as a toolset."""

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.mcp
    target = task.mcp.url or StdioTransport(task.mcp.command, task.mcp.args, keep_alive=False)
    agent = Agent(**adapter.agent_options(task), toolsets=[MCPToolset(target)])
    return await adapter.run(agent, task)
