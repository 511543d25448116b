"""An arena's tools as function tools."""

import json
from functools import partial
from typing import Any

from agents import FunctionTool, UserError, function_tool
from agents.tool_context import ToolContext

from arena.adapter import Task, Tool
from frameworks.shared.typed import Injected, typed_function

from .runs import in_workflow

CONTEXT = Injected("ctx", ToolContext[Any], lambda ctx: ctx.tool_call_id, lambda ctx: ctx.context)


def declare(tool: Tool, task: Task) -> FunctionTool:
    async def invoke(ctx: ToolContext[Any], arguments: str) -> Any:
        return await tool.acall(json.loads(arguments), ctx.tool_call_id, ctx.context)

    typed = tool.route == "typed"
    body: Any = typed_function(tool, CONTEXT, asynchronous=True) if typed else invoke
    if in_workflow(task):
        from dbos import DBOS

        # A tool that is not a step runs again on recovery, even if it had finished.
        body = DBOS.step(name=tool.name)(body)
    options: dict[str, Any] = {"needs_approval": True} if tool.approval else {}
    if tool.timeout:
        options["timeout" if typed else "timeout_seconds"] = tool.timeout
    if typed:
        strict = partial(function_tool, body, **options)
        loose = partial(strict, strict_mode=False)
    else:
        described = (tool.name, tool.description, tool.parameters)
        strict = partial(FunctionTool, *described, body, **options)
        loose = partial(strict, strict_json_schema=False)
    if task.tuned:
        return loose()
    try:
        return strict()
    except UserError:  # Strict mode cannot express this schema, such as a free-form object.
        return loose()
