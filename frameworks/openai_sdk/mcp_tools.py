"""Tools from an MCP server."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_mcp import with_mcp_tools

from . import adapter


def run(task: Task) -> Answer | Paused:
    with with_mcp_tools(task) as equipped:
        return adapter.run(adapter.build(task), equipped)
