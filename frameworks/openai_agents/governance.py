"""Rules on tools in the OpenAI Agents SDK: guardrails, `is_enabled` and `StopAtTools`."""

import json
from typing import Any

from agents import (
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

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter


async def run(task: Task) -> Answer:
    policy = Policy(task, declared=("forbid", "terminal", "bound"))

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

    agent = adapter.build(with_bounds(task))
    agent.output_guardrails = [OutputGuardrail(check_output)]
    agent.tool_use_behavior = StopAtTools(stop_at_tool_names=list(rules_of(task, "terminal")))
    for tool in agent.tools:
        assert isinstance(tool, FunctionTool)
        tool.is_enabled = tool.name not in rules_of(task, "forbid")
        tool.tool_input_guardrails = [ToolInputGuardrail(before)]
        tool.tool_output_guardrails = [ToolOutputGuardrail(after)]
    return await adapter.run(agent, task)
