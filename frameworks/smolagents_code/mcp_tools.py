"""Tools from an MCP server."""

from arena.adapter import Answer, Task
from frameworks.smolagents.mcp_tools import run_with_server

from .adapter import build


def run(task: Task) -> Answer:
    return run_with_server(build, task)
