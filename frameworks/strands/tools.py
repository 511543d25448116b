"""An arena's tools as Strands tools."""

from typing import Any

import strands
from strands.tools.tools import PythonAgentTool
from strands.types.tools import AgentTool, ToolContext, ToolResult, ToolSpec, ToolUse

from arena.adapter import Tool
from frameworks.shared.typed import Injected, typed_function

CALLER = "caller"
"""The key of the invocation state that holds the caller's identity."""


def declare(tool: Tool) -> AgentTool:
    if tool.route == "schema":
        return _from_schema(tool)
    tool_context = Injected(
        "tool_context",
        ToolContext,
        call_id=lambda context: context.tool_use["toolUseId"],
        context=lambda context: context.invocation_state.get(CALLER),
    )
    try:
        return strands.tool(context=True)(typed_function(tool, tool_context))
    except NotImplementedError:  # @tool takes no bounds on an argument; a ToolSpec does.
        return _from_schema(tool)


def _from_schema(tool: Tool) -> AgentTool:
    def call(tool_use: ToolUse, /, *_: Any, **state: Any) -> ToolResult:
        result = tool.call(tool_use["input"], tool_use["toolUseId"], state.get(CALLER))
        return {
            "toolUseId": tool_use["toolUseId"],
            "status": "success",
            "content": [{"json": result} if tool.result == "json" else {"text": result}],
        }

    spec: ToolSpec = {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": {"json": tool.parameters},
    }
    return PythonAgentTool(tool.name, spec, call)
