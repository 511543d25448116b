"""A `ToolCallingAgent` that manages others."""

from smolagents import ToolCallingAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .managers import manage


def run(task: Task) -> Answer:
    return manage(ToolCallingAgent, task)
