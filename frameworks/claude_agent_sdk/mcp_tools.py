"""Tools from an MCP server, to which the CLI connects."""

from arena.adapter import Answer, Task

from . import adapter
from .tools import SERVER


async def run(task: Task) -> Answer:
    assert task.mcp
    options = adapter.build(task)
    if task.mcp.url:
        options.mcp_servers = {SERVER: {"type": "http", "url": task.mcp.url}}
    else:
        options.mcp_servers = {SERVER: {"command": task.mcp.command, "args": task.mcp.args}}
    options.allowed_tools = [f"mcp__{SERVER}"]
    return await adapter.run(options, task)
