"""An arena's tools as Pydantic AI's."""

from typing import Any

from pydantic_ai import RunContext, Tool, ToolOutput

from arena import adapter
from frameworks.shared.typed import Injected, typed_function

from .runs import is_durable

CONTEXT = Injected("ctx", RunContext[Any], lambda ctx: ctx.tool_call_id, lambda ctx: ctx.deps)


def declare(tool: adapter.Tool, task: adapter.Task) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **arguments: Any) -> Any:
        return await tool.acall(arguments, ctx.tool_call_id, ctx.deps)

    body = typed_function(tool, CONTEXT, asynchronous=True) if tool.route == "typed" else call
    if is_durable(task):
        from dbos import DBOS

        # A tool that is not a step runs again on recovery, even if it had finished.
        body = DBOS.step(name=tool.name)(body)
    declared: Tool[Any] = (
        Tool(body)
        if tool.route == "typed"
        else Tool.from_schema(body, tool.name, tool.description, tool.parameters, takes_ctx=True)
    )
    declared.requires_approval, declared.timeout = tool.approval, tool.timeout
    return declared


def ending(tool: adapter.Tool) -> ToolOutput[Any]:
    """As an output function, which ends the run."""
    return ToolOutput(typed_function(tool, CONTEXT, asynchronous=True), name=tool.name)
