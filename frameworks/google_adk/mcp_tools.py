"""Tools from an MCP server, as a toolset."""

import os

from google.adk.runners import InMemoryRunner
from google.adk.tools.mcp_tool.mcp_session_manager import (
    StdioConnectionParams,
    StreamableHTTPConnectionParams,
)
from google.adk.tools.mcp_tool.mcp_toolset import McpToolset
from mcp import StdioServerParameters

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.mcp
    if task.tuned:
        os.environ["ADK_ENABLE_MCP_MODERN_PROTOCOL"] = "1"
    if task.mcp.url:
        toolset = McpToolset(connection_params=StreamableHTTPConnectionParams(url=task.mcp.url))
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        toolset = McpToolset(connection_params=StdioConnectionParams(server_params=process))
    agent = adapter.llm_agent(task, task.system_prompt, (), name="assistant")
    agent.tools.append(toolset)
    async with InMemoryRunner(app=adapter.app_for(agent, task)) as runner:
        return await adapter.run(runner, task)
