"""Several user turns for one `CodeAgent`."""

from arena.adapter import Answer, Task
from frameworks.smolagents.runs import converse

from .adapter import build


def run(task: Task) -> Answer:
    return converse(build, task)
