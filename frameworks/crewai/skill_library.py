"""Skills from a folder."""

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    return adapter.run(adapter.build(task, skills=[task.skills]), task)
