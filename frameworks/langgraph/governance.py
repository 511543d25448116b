"""Rules on tools in LangChain's agent: middleware, and `return_direct`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallLimitMiddleware, hook_config
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter
from .tools import declare


class Guard(AgentMiddleware[Any, Any]):
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        call = request.tool_call
        if refusal := self.policy.refusal(call["name"], call["args"]):
            return ToolMessage(refusal, tool_call_id=call["id"], status="error")
        result = handler(request)
        self.policy.record(call["name"], result.text)
        return result

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        unmet = self.policy.unmet()
        return {"messages": [HumanMessage(unmet)], "jump_to": "model"} if unmet else None


def run(task: Task) -> Answer:
    middleware: list[adapter.Middleware] = [
        ToolCallLimitMiddleware(tool_name=name, run_limit=rule.times)
        for name, rule in rules_of(task, "limit").items()
    ]
    middleware.append(Guard(Policy(task, declared=("limit", "terminal", "bound"))))
    tools = [declare(tool) for tool in with_bounds(task).tools]
    for tool in tools:
        tool.return_direct = tool.name in rules_of(task, "terminal")
    agent = adapter.build(replace(task, tools=()), middleware, None, tools)
    return adapter.run(agent, task)
