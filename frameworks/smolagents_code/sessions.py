"""Several user turns for one `CodeAgent`."""

from arena.adapter import Answer, Task
from frameworks.smolagents.runs import converse

from . import adapter


def run(task: Task) -> Answer:
    return converse(adapter.build, task)
