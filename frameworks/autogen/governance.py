"""Rules on tools in AutoGen: a team's termination conditions, or Core's intervention handler.

`AssistantAgent` runs its tools itself, where no handler sees them. So a rule that needs a hook is
served as the makers' cookbook does it, by a `ToolAgent` and Core's own loop.
"""

import json
from functools import reduce
from operator import and_, or_
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TerminationCondition
from autogen_agentchat.conditions import FunctionCallTermination, TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import (
    AgentId,
    DefaultInterventionHandler,
    FunctionCall,
    MessageContext,
    SingleThreadedAgentRuntime,
)
from autogen_core.models import FunctionExecutionResult, LLMMessage, SystemMessage, UserMessage
from autogen_core.tool_agent import ToolAgent, ToolException, tool_agent_caller_loop
from autogen_core.tools import Tool

from arena.adapter import Answer, Stopped, Task, Unsupported
from frameworks.shared.policy import Policy, rules_of

from .models import model_client
from .tools import declare


async def run(task: Task) -> Answer:
    kinds = {rule.kind for rule in task.rules}
    if kinds <= {"terminal", "required"}:
        return await in_team(task)
    if kinds & {"terminal", "required"}:
        raise Unsupported("Core's loop takes no termination condition, and AgentChat no tool hook")
    return await on_runtime(task)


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


async def on_runtime(task: Task) -> Answer:
    tools: list[Tool] = [declare(tool, strict=False) for tool in task.tools]
    guard = Guard(Policy(task))
    runtime = SingleThreadedAgentRuntime(intervention_handlers=[guard])
    kind = await ToolAgent.register(runtime, "tools", lambda: ToolAgent("Runs tools.", tools))
    opening: list[LLMMessage] = [
        SystemMessage(content=task.system_prompt),
        UserMessage(content=task.input, source="user"),
    ]
    runtime.start()
    try:
        messages = await tool_agent_caller_loop(
            runtime, AgentId(kind, "default"), model_client(task.model), opening, tools
        )
    finally:
        await runtime.stop()
    return Answer(messages[-1].content)
