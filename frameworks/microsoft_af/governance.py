"""Rules on tools in Microsoft Agent Framework: middleware, for those that a tool cannot declare."""

from collections.abc import Awaitable, Callable
from typing import Any

from agent_framework import (
    AgentLoopMiddleware,
    FunctionInvocationContext,
    FunctionMiddleware,
    MiddlewareTermination,
)

from arena.adapter import Task
from frameworks.shared.policy import Policy, rules_of


class Guard(FunctionMiddleware):
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    async def process(
        self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]
    ) -> None:
        name = context.function.name
        if refusal := self.policy.refusal(name, dict(context.arguments)):
            context.result = refusal
            return
        await call_next()
        self.policy.record(name, "".join(content.text or "" for content in context.result))
        if self.policy.final is not None:
            raise MiddlewareTermination(result=context.result)


def guards(task: Task) -> list[Any]:
    # An MCP server's tools are declared by the server.
    policy = Policy(task, declared=() if task.mcp else ("limit", "bound"))
    if not rules_of(task, "required"):
        return [Guard(policy)]
    again = AgentLoopMiddleware(
        lambda **_: policy.unmet() is not None, next_message=lambda **_: policy.unmet()
    )
    return [Guard(policy), again]
