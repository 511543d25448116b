"""Tools from an MCP server."""

from crewai.mcp import MCPServerHTTP, MCPServerStdio

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.mcp
    server = (
        MCPServerHTTP(url=task.mcp.url)
        if task.mcp.url
        else MCPServerStdio(command=task.mcp.command, args=task.mcp.args)
    )
    return adapter.run(adapter.build(task, mcps=[server]), task)
