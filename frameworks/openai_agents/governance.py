"""Rules on tools in the OpenAI Agents SDK: guardrails, `is_enabled` and `StopAtTools`."""

import json
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    OutputGuardrail,
    StopAtTools,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.mcp import MCPServer

from arena.adapter import Task
from arena.adapter.rule import RuleKind
from frameworks.shared.policy import Policy, rules_of


def govern(agents: list[Agent[Any]], task: Task) -> None:
    # A server's tool has no signature of ours to hold a bound.
    declared: tuple[RuleKind, ...] = ("forbid", "terminal")
    policy = Policy(task, declared if task.mcp else (*declared, "bound"))

    def before(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        if refusal := policy.refusal(call.tool_name, json.loads(call.tool_arguments)):
            return ToolGuardrailFunctionOutput.reject_content(refusal)
        return ToolGuardrailFunctionOutput.allow()

    def after(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        policy.record(data.context.tool_name, str(data.output))
        return ToolGuardrailFunctionOutput.allow()

    def check_output(*_: Any) -> GuardrailFunctionOutput:
        unmet = policy.unmet()
        return GuardrailFunctionOutput(unmet, tripwire_triggered=unmet is not None)

    forbidden, terminal = rules_of(task, "forbid"), list(rules_of(task, "terminal"))
    for agent in agents:
        agent.output_guardrails = [OutputGuardrail(check_output)]
        agent.tool_use_behavior = StopAtTools(stop_at_tool_names=terminal)
        tools = [tool for tool in agent.tools if isinstance(tool, FunctionTool)]
        for tool in tools:
            tool.is_enabled = tool.name not in forbidden
        guarded: list[FunctionTool | MCPServer] = [*tools, *agent.mcp_servers]
        for each in guarded:
            each.tool_input_guardrails = [ToolInputGuardrail(before)]
            each.tool_output_guardrails = [ToolOutputGuardrail(after)]
