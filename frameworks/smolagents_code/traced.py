"""A `CodeAgent`'s spans, from the same instrumentor."""

from arena.adapter import Answer, Task
from frameworks.smolagents.traced import instrument

from . import adapter


def run(task: Task) -> Answer:
    instrument(task)
    return adapter.run(adapter.build(task), task)
