"""smolagents' `ToolCallingAgent`."""

from smolagents import MultiStepAgent, Tool, ToolCallingAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .models import connect
from .runs import complete
from .tools import declare


def build(task: Task, *more_tools: Tool) -> MultiStepAgent:
    return ToolCallingAgent(
        tools=[*map(declare, task.tools), *more_tools],
        model=connect(task),
        instructions=task.system_prompt,
        max_steps=task.step_limit,
        stream_outputs=task.model.stream,
    )


def run(agent: MultiStepAgent, task: Task) -> Answer:
    return complete(agent, task)
