"""Tools from an MCP server."""

from collections.abc import Callable
from typing import Any

from mcp import StdioServerParameters
from smolagents import MCPClient, MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .adapter import build
from .runs import complete


def run(task: Task) -> Answer:
    return run_with_server(build, task)


def run_with_server(make: Callable[..., MultiStepAgent], task: Task) -> Answer:
    assert task.mcp
    server: Any = (
        {"url": task.mcp.url, "transport": "streamable-http"}
        if task.mcp.url
        else StdioServerParameters(command=task.mcp.command, args=task.mcp.args)
    )
    with MCPClient(server, structured_output=False) as tools:
        return complete(make(task, *tools), task)
