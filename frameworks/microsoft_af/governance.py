"""Rules on tools in Microsoft Agent Framework: middleware, and `max_invocations`."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from agent_framework import (
    AgentLoopMiddleware,
    FunctionInvocationContext,
    FunctionMiddleware,
    MiddlewareTermination,
)

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter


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


async def run(task: Task) -> Answer:
    policy = Policy(task, declared=("limit", "bound"))
    middleware: list[Any] = [Guard(policy)]
    if required := rules_of(task, "required"):
        again = AgentLoopMiddleware(
            lambda **_: policy.unmet() is not None, next_message=lambda **_: policy.unmet()
        )
        middleware.append(again)
    agent = adapter.build(with_bounds(task), middleware=middleware)
    for tool in agent.default_options["tools"]:
        if limit := rules_of(task, "limit").get(tool.name):
            tool.max_invocations = limit.times
    if not required:
        return await adapter.run(agent, task)
    response = await adapter.respond(agent, task, task.input, agent.create_session())
    # The response holds the text of every attempt, and the usage of them all.
    return replace(adapter.answer(response, task), value=response.messages[-1].text)
