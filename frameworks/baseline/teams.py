"""Several roles in a fixed order."""

from arena.adapter import Answer, Task
from frameworks.shared.loop_pipeline import run_pipeline

from . import adapter


def run(task: Task) -> Answer:
    return run_pipeline(task, adapter.run)
