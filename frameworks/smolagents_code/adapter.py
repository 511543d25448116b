"""smolagents' `CodeAgent`."""

from smolagents import CodeAgent, MultiStepAgent, Tool  # type: ignore[import-untyped]

from arena.adapter import Answer, Task
from frameworks.smolagents.models import connect
from frameworks.smolagents.runs import complete
from frameworks.smolagents.tools import declare


def build(task: Task, *more_tools: Tool) -> MultiStepAgent:
    return CodeAgent(
        tools=[*map(declare, task.tools), *more_tools],
        model=connect(task),
        instructions=task.system_prompt,
        max_steps=task.step_limit,
        stream_outputs=task.model.stream,
        executor_kwargs={"timeout_seconds": task.code_seconds} if task.code_seconds else None,
        max_print_outputs_length=1_000_000 if task.tuned else None,
    )


def run(agent: MultiStepAgent, task: Task) -> Answer:
    return complete(agent, task)
