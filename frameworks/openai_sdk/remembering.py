"""Notes that outlive a conversation."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_memory import with_memory

from . import adapter


def run(task: Task) -> Answer | Paused:
    return with_memory(task, lambda task: adapter.run(adapter.build(task), task))
