"""Rules on tools in LangChain's agent, as middleware."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallLimitMiddleware, hook_config
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest

from arena.adapter import Task
from frameworks.shared.policy import Policy, rules_of


class Guard(AgentMiddleware[Any, Any]):
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        call = request.tool_call
        if refusal := self.policy.refusal(call["name"], call["args"]):
            return ToolMessage(refusal, tool_call_id=call["id"], status="error")
        result = await handler(request)
        # A tool that delegates or hands over returns a Command, which has no text.
        self.policy.record(call["name"], getattr(result, "text", ""))
        return result

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        unmet = self.policy.unmet()
        return {"messages": [HumanMessage(unmet)], "jump_to": "model"} if unmet else None


def rules(task: Task, policy: Policy) -> Iterator[Any]:
    for name, rule in rules_of(task, "limit").items():
        yield ToolCallLimitMiddleware(tool_name=name, run_limit=rule.times)
    yield Guard(policy)
