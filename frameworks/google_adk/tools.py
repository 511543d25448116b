"""An arena's tools as ADK tools."""

from typing import Any

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from arena.adapter import Tool
from frameworks.shared.typed import Injected, typed_function

CALLER = "caller"
"""The key of the session state that holds the caller's identity."""


def declare(tool: Tool) -> Any:
    if tool.route == "schema":
        return SchemaTool(tool)
    tool_context = Injected(
        "tool_context",
        ToolContext,
        call_id=lambda context: context.function_call_id,
        context=lambda context: context.state.get(CALLER),
    )
    function = typed_function(tool, tool_context, asynchronous=True)
    if tool.timeout:
        from google.adk.workflow import node

        # Only a workflow node has a time limit, and an agent takes one as a tool.
        return node(function, timeout=tool.timeout, require_confirmation=tool.approval)
    if tool.approval:
        return FunctionTool(function, require_confirmation=True)
    return FunctionTool(function)


class SchemaTool(BaseTool):
    def __init__(self, tool: Tool) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self.tool = tool

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name,
            description=self.description,
            parameters_json_schema=self.tool.parameters,
        )

    async def check_require_confirmation(
        self, args: dict[str, Any], tool_context: ToolContext
    ) -> bool:
        return self.tool.approval

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        caller = tool_context.state.get(CALLER)
        return await self.tool.acall(args, tool_context.function_call_id, caller)
