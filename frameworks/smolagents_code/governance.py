"""A tool that a `CodeAgent` must call before it answers."""

from arena.adapter import Answer, Task
from frameworks.smolagents.rules import complete_required

from . import adapter


def run(task: Task) -> Answer:
    return complete_required(adapter.build(task), task)
