"""An arena's tools on the SDK's in-process MCP server."""

import json
from typing import Any

import claude_agent_sdk as sdk

from arena.adapter import Task, Tool

SERVER = "arena"
PREFIX = f"mcp__{SERVER}__"


def server(task: Task) -> sdk.McpSdkServerConfig:
    hints = sdk.ToolAnnotations(maxResultSizeChars=500_000) if task.tuned else None
    return sdk.create_sdk_mcp_server(SERVER, tools=[_declare(tool, hints) for tool in task.tools])


def _declare(tool: Tool, hints: sdk.ToolAnnotations | None) -> sdk.SdkMcpTool[Any]:
    # The SDK reads no signatures: a handler takes one dict, checked against the schema.
    @sdk.tool(tool.name, tool.description, tool.parameters, annotations=hints)
    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await tool.acall(arguments)
        text = json.dumps(result, ensure_ascii=False) if tool.result == "json" else result
        return {"content": [{"type": "text", "text": text}]}

    return handler
