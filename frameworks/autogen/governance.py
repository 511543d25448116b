"""Rules on tools in AutoGen: a team's termination conditions, or Core's intervention handler."""

import json
from functools import reduce
from operator import and_, or_
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TerminationCondition
from autogen_agentchat.conditions import FunctionCallTermination, TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import AgentId, DefaultInterventionHandler, FunctionCall, MessageContext
from autogen_core.models import FunctionExecutionResult
from autogen_core.tool_agent import ToolException

from arena.adapter import Answer, Stopped, Task, Unsupported
from frameworks.shared.policy import Policy, rules_of

from .models import model_client
from .runtime import run_under
from .tools import declare


async def run(task: Task) -> Answer:
    kinds = {rule.kind for rule in task.rules}
    if kinds <= {"terminal", "required"}:
        return await in_team(task)
    if kinds & {"terminal", "required"}:
        raise Unsupported("Core's loop takes no termination condition, and AgentChat no tool hook")
    return await run_under(Guard(Policy(task)), task)


async def in_team(task: Task) -> Answer:
    terminal, required = rules_of(task, "terminal"), rules_of(task, "required")
    agent = AssistantAgent(
        "assistant",
        model_client(task.model),
        tools=[declare(tool, strict=False) for tool in task.tools],
        system_message=task.system_prompt or None,
        # Conditions are read between turns, so a turn must end with each round of calls.
        max_tool_iterations=1 if terminal else task.step_limit,
        model_client_stream=task.model.stream,
    )
    answered: TerminationCondition = TextMessageTermination(agent.name)
    ended = reduce(or_, map(FunctionCallTermination, terminal), answered)
    condition = reduce(and_, map(FunctionCallTermination, required), ended)
    team = RoundRobinGroupChat([agent], termination_condition=condition, max_turns=task.step_limit)
    result = await team.run(task=task.input)
    if (result.stop_reason or "").startswith("Maximum number of turns"):
        raise Stopped(result.stop_reason)
    return Answer(result.messages[-1].to_text())


class Guard(DefaultInterventionHandler):
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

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
