"""Tools from an MCP server. They are asynchronous, so the run is too."""

from collections.abc import AsyncIterator
from typing import Any

from fastmcp.client.transports import StdioTransport
from langchain.mcp import MCPAdapter
from langchain_core.callbacks import UsageMetadataCallbackHandler

from arena.adapter import Answer, Task

from .adapter import answer, build, user_turn


async def run(task: Task) -> Answer:
    assert task.mcp
    target = task.mcp.url or StdioTransport(task.mcp.command, task.mcp.args, keep_alive=False)
    meter = UsageMetadataCallbackHandler()
    async with MCPAdapter(target) as server:
        agent = build(task, handoffs=await server.list_tools())
        # Asking for messages is what makes the model stream.
        modes: Any = ["messages", "values"] if task.model.stream else ["values"]
        events: AsyncIterator[Any] = agent.astream(
            user_turn(task.input), {"callbacks": [meter]}, stream_mode=modes
        )
        states = [data async for mode, data in events if mode == "values"]
    return answer(states[-1], task, meter)
