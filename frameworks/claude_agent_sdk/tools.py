"""An arena's tools on the SDK's in-process MCP server."""

import json
from typing import Any

import claude_agent_sdk as sdk

from arena.adapter import Tool

SERVER = "arena"
PREFIX = f"mcp__{SERVER}__"


def server(tools: tuple[Tool, ...]) -> sdk.McpSdkServerConfig:
    return sdk.create_sdk_mcp_server(SERVER, tools=[_declare(tool) for tool in tools])


def _declare(tool: Tool) -> sdk.SdkMcpTool[Any]:
    # The SDK reads no signatures: a handler takes one dict, checked against the schema.
    @sdk.tool(tool.name, tool.description, tool.parameters)
    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await tool.acall(arguments)
        text = json.dumps(result, ensure_ascii=False) if tool.result == "json" else result
        return {"content": [{"type": "text", "text": text}]}

    return handler
