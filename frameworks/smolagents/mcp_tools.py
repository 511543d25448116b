"""Tools from an MCP server."""

from typing import Any

from mcp import StdioServerParameters
from smolagents import MCPClient  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .adapter import build
from .runs import complete


def run(task: Task) -> Answer:
    assert task.mcp
    server: Any = (
        {"url": task.mcp.url, "transport": "streamable-http"}
        if task.mcp.url
        else StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
    )
    with MCPClient(server, structured_output=False) as tools:
        return complete(build(task, *tools), task)
