"""Intervention handlers: one holds a call while a person decides, and one applies rules."""

import json
from dataclasses import replace
from typing import Any

from autogen_core import AgentId, DefaultInterventionHandler, FunctionCall, MessageContext
from autogen_core.models import FunctionExecutionResult
from autogen_core.tool_agent import ToolException

from arena.adapter import Pending, Task
from frameworks.shared.policy import Policy


class Gate(DefaultInterventionHandler):
    def __init__(self, task: Task) -> None:
        self.task = task
        self.gated = {tool.name for tool in task.tools if tool.approval}
        self.gated.update(task.mcp.gated if task.mcp else ())

    async def on_send(
        self, message: Any, *, message_context: MessageContext, recipient: AgentId
    ) -> Any:
        if not isinstance(message, FunctionCall) or message.name not in self.gated:
            return message
        decision = self.task.ask(Pending(message.id, message.name, json.loads(message.arguments)))
        if not decision.approve:
            raise ToolException(message.id, decision.reason or "Refused.", message.name)
        if decision.arguments is None:
            return message
        return replace(message, arguments=json.dumps(decision.arguments))


class Guard(DefaultInterventionHandler):
    def __init__(self, task: Task) -> None:
        self.policy = Policy(task)

    async def on_send(
        self, message: Any, *, message_context: MessageContext, recipient: AgentId
    ) -> Any:
        if isinstance(message, FunctionCall) and (
            refusal := self.policy.refusal(message.name, json.loads(message.arguments))
        ):
            raise ToolException(message.id, refusal, message.name)
        return message

    async def on_response(self, message: Any, *, sender: AgentId, recipient: AgentId | None) -> Any:
        if isinstance(message, FunctionExecutionResult):
            self.policy.record(message.name, message.content)
        return message
