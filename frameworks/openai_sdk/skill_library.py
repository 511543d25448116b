"""Skills from a folder."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_skills import with_skills

from . import adapter


def run(task: Task) -> Answer | Paused:
    return adapter.run(adapter.build(task), with_skills(task))
