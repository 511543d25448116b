"""smolagents' `ToolCallingAgent`, or its `CodeAgent` in the variant `smolagents_code`."""

from typing import Any

from smolagents import CodeAgent, MultiStepAgent, Tool, ToolCallingAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .models import connect
from .runs import complete
from .tools import TypedAnswer, declare

KINDS = {"": ToolCallingAgent, "smolagents_code": CodeAgent}


def build(task: Task, *more_tools: Tool) -> MultiStepAgent:
    kind = KINDS[task.variant]
    options: dict[str, Any] = {}
    if kind is CodeAgent and task.code_seconds:
        options["executor_kwargs"] = {"timeout_seconds": task.code_seconds}
    if kind is CodeAgent and task.tuned:
        options["max_print_outputs_length"] = 1_000_000
    tools = [*map(declare, task.tools), *more_tools]
    if task.output_schema:
        tools.append(TypedAnswer(task.output_schema))
    return kind(
        tools=tools,
        model=connect(task),
        instructions=task.system_prompt,
        max_steps=task.step_limit,
        stream_outputs=task.model.stream,
        **options,
    )


def run(agent: MultiStepAgent, task: Task) -> Answer:
    return complete(agent, task)
