"""Code in a child Python."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_code import with_executor

from . import adapter


def run(task: Task) -> Answer | Paused:
    return adapter.run(with_executor(task))
