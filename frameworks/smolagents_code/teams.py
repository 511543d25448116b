"""A `CodeAgent` that manages others."""

from smolagents import CodeAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task
from frameworks.smolagents.managers import manage


def run(task: Task) -> Answer:
    return manage(CodeAgent, task)
