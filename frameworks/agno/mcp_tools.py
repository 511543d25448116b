"""Tools from an MCP server. `MCPTools` is asynchronous, so the run is too."""

from typing import Literal

from agno.tools.mcp import MCPTools
from mcp import StdioServerParameters

from arena.adapter import Answer, Task

from .adapter import answer, build, finish, run_options


async def run(task: Task) -> Answer:
    assert task.mcp
    mode: Literal["legacy", "auto"] = "auto" if task.tuned else "legacy"
    if task.mcp.url:
        tools = MCPTools(url=task.mcp.url, transport="streamable-http", protocol_mode=mode)
    else:
        process = StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
        tools = MCPTools(server_params=process, protocol_mode=mode)
    async with tools:
        agent = build(task)
        agent.add_tool(tools)
        pending = agent.arun(task.input, **run_options(task))
        reply = [event async for event in pending] if task.model.stream else await pending
    return answer(finish(reply, task), task)
