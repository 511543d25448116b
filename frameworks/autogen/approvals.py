"""Approvals in AutoGen Core: an intervention handler holds the call while a person decides."""

import json
from dataclasses import replace
from typing import Any

from autogen_core import AgentId, DefaultInterventionHandler, FunctionCall, MessageContext
from autogen_core.tool_agent import ToolException

from arena.adapter import Answer, Pending, Task

from .runtime import run_under


class Gate(DefaultInterventionHandler):
    def __init__(self, task: Task) -> None:
        self.task = task
        self.gated = {tool.name for tool in task.tools if tool.approval}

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


async def run(task: Task) -> Answer:
    return await run_under(Gate(task), task)
