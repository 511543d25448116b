"""Tools from an MCP server."""

from agents.mcp import MCPServerStdio, MCPServerStreamableHttp

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.mcp
    server = (
        MCPServerStreamableHttp({"url": task.mcp.url}, use_structured_content=task.tuned)
        if task.mcp.url
        else MCPServerStdio(
            {"command": task.mcp.command, "args": task.mcp.args}, use_structured_content=task.tuned
        )
    )
    async with server:
        return await adapter.run(adapter.build(task).clone(mcp_servers=[server]), task)
