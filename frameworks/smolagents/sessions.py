"""Several user turns for one `ToolCallingAgent`."""

from arena.adapter import Answer, Task

from .adapter import build
from .runs import converse


def run(task: Task) -> Answer:
    return converse(build, task)
