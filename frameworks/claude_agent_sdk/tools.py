"""An arena's tools, on the SDK's in-process MCP server or on one to which the CLI connects."""

import json
from typing import Any

import claude_agent_sdk as sdk

from arena.adapter import Task, Tool
from frameworks.shared.policy import with_bounds

SERVER = "arena"
PREFIX = f"mcp__{SERVER}__"


def add_tools(options: sdk.ClaudeAgentOptions, task: Task) -> None:
    if mcp := task.mcp:
        if mcp.url:
            options.mcp_servers = {SERVER: {"type": "http", "url": mcp.url}}
        else:
            options.mcp_servers = {SERVER: {"command": mcp.command, "args": mcp.args}}
        options.allowed_tools = [] if mcp.gated else [f"mcp__{SERVER}"]
    elif task.tools:
        hints = sdk.ToolAnnotations(maxResultSizeChars=500_000) if task.tuned else None
        tools = [_declare(tool, hints) for tool in with_bounds(task).tools]
        options.mcp_servers = {SERVER: sdk.create_sdk_mcp_server(SERVER, tools=tools)}
        options.allowed_tools = [PREFIX + tool.name for tool in task.tools if not tool.approval]
    if limits := [tool.timeout for tool in task.tools if tool.timeout]:
        options.env["MCP_TOOL_TIMEOUT"] = str(round(max(limits) * 1000))


def add_built_in(options: sdk.ClaudeAgentOptions, *names: str) -> None:
    assert isinstance(options.tools, list)
    options.tools += names


def add_hook(options: sdk.ClaudeAgentOptions, event: Any, matcher: sdk.HookMatcher) -> None:
    options.hooks = options.hooks or {}
    options.hooks.setdefault(event, []).append(matcher)


def _declare(tool: Tool, hints: sdk.ToolAnnotations | None) -> sdk.SdkMcpTool[Any]:
    # The SDK reads no signatures: a handler takes one dict, checked against the schema.
    @sdk.tool(tool.name, tool.description, tool.parameters, annotations=hints)
    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await tool.acall(arguments)
        text = json.dumps(result, ensure_ascii=False) if tool.result == "json" else result
        return {"content": [{"type": "text", "text": text}]}

    return handler
