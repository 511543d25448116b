"""An arena's tools as Agent Framework's."""

import json
from functools import partial
from typing import Any

from agent_framework import FunctionInvocationContext, FunctionTool, tool

from arena.adapter import Task, Tool
from frameworks.shared.policy import rules_of
from frameworks.shared.typed import Injected, typed_function

CONTEXT = Injected(
    "ctx",
    FunctionInvocationContext,
    call_id=lambda ctx: ctx.metadata.get("call_id"),
    context=lambda ctx: ctx.kwargs.get("caller"),
)


def declare(spec: Tool, task: Task) -> FunctionTool:
    extra: dict[str, Any] = {"approval_mode": "always_require"} if spec.approval else {}
    if limit := rules_of(task, "limit").get(spec.name):
        extra["max_invocations"] = limit.times
    if task.tuned and spec.result == "json":
        extra["result_parser"] = partial(json.dumps, ensure_ascii=False)
    if spec.route == "typed":
        function = typed_function(spec, CONTEXT, describe="annotated", asynchronous=True)
        return tool(function, **extra)

    async def call(ctx: FunctionInvocationContext, **arguments: Any) -> Any:
        return await spec.acall(arguments, CONTEXT.call_id(ctx), CONTEXT.context(ctx))

    return tool(call, name=spec.name, description=spec.description, schema=spec.parameters, **extra)
