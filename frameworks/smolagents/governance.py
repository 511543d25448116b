"""A tool that a `ToolCallingAgent` must call before it answers."""

from arena.adapter import Answer, Task

from . import adapter
from .rules import complete_required


def run(task: Task) -> Answer:
    return complete_required(adapter.build(task), task)
