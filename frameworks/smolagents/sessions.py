"""Several user turns for one `ToolCallingAgent`."""

from arena.adapter import Answer, Task

from . import adapter
from .runs import converse


def run(task: Task) -> Answer:
    return converse(adapter.build, task)
