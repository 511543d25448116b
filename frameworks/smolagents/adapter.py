"""smolagents' `ToolCallingAgent`."""

from smolagents import MultiStepAgent, ToolCallingAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .models import connect
from .runs import complete
from .tools import declare


def build(task: Task) -> MultiStepAgent:
    return ToolCallingAgent(
        tools=[declare(tool) for tool in task.tools],
        model=connect(task),
        instructions=task.system_prompt,
        max_steps=task.step_limit,
        stream_outputs=task.model.stream,
    )


def run(agent: MultiStepAgent, task: Task) -> Answer:
    return complete(agent, task)
