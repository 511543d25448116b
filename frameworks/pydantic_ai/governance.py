"""Rules on tools in Pydantic AI: hooks, an output validator and output functions."""

from dataclasses import replace
from typing import Any

from pydantic_ai import Agent, ModelRetry, ToolOutput
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.messages import ToolCallPart

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds
from frameworks.shared.typed import typed_function

from . import adapter


async def run(task: Task) -> Answer:
    policy = Policy(task, declared=("terminal", "bound"))

    def before(ctx: Any, /, *, call: ToolCallPart, args: dict[str, Any], **_: Any) -> Any:
        if refusal := policy.refusal(call.tool_name, args):
            raise SkipToolExecution(refusal)
        return args

    def after(ctx: Any, /, *, call: ToolCallPart, result: Any, **_: Any) -> Any:
        policy.record(call.tool_name, str(result))
        return result

    def validate(output: Any) -> Any:
        if unmet := policy.unmet():
            raise ModelRetry(unmet)
        return output

    tools, terminal = with_bounds(task).tools, rules_of(task, "terminal")
    ordinary = tuple(tool for tool in tools if tool.name not in terminal)
    endings = [
        ToolOutput(typed_function(tool, adapter.CONTEXT, asynchronous=True), name=tool.name)
        for tool in tools
        if tool.name in terminal
    ]
    options = adapter.agent_options(replace(task, tools=ordinary))
    options["output_type"] = [options["output_type"], *endings]
    options["capabilities"].append(Hooks(before_tool_execute=before, after_tool_execute=after))
    agent: Agent[Any, Any] = Agent(**options)
    agent.output_validator(validate)
    return await adapter.run(agent, task)
