"""Tools from an MCP server. `MCPTools` is asynchronous, so the run is too."""

from typing import Any

from agno.tools.mcp import MCPTools
from mcp import StdioServerParameters

from arena.adapter import Answer, Task

from .adapter import answer, build, finish, run_options


async def run(task: Task) -> Answer:
    assert task.mcp
    options: dict[str, Any] = {"protocol_mode": "auto"} if task.tuned else {}
    if task.mcp.url:
        tools = MCPTools(url=task.mcp.url, transport="streamable-http", **options)
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        tools = MCPTools(server_params=process, **options)
    async with tools:
        agent = build(task)
        agent.add_tool(tools)
        pending = agent.arun(task.input, **run_options(task))
        reply = [event async for event in pending] if task.model.stream else await pending
    return answer(finish(reply, task), task)
