"""An arena's tools as LangChain tools."""

from typing import Any

from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.tools import StructuredTool

from arena.adapter import Tool
from frameworks.shared.typed import Injected, typed_function

RUNTIME = Injected(
    "runtime",
    ToolRuntime[Any],
    call_id=lambda runtime: runtime.tool_call_id,
    context=lambda runtime: runtime.context,
)


def declare(spec: Tool) -> BaseTool:
    if spec.route == "typed":
        return tool(typed_function(spec, RUNTIME, describe="annotated", asynchronous=True))

    async def call(runtime: ToolRuntime[Any], **arguments: Any) -> Any:
        return await spec.acall(arguments, runtime.tool_call_id, runtime.context)

    return StructuredTool(
        name=spec.name, description=spec.description, args_schema=spec.parameters, coroutine=call
    )
