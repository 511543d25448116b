"""Several roles in a fixed order."""

from functools import partial

from arena.adapter import Answer, Task
from frameworks.shared.loop_pipeline import run_pipeline

from . import adapter


def run(task: Task) -> Answer:
    return run_pipeline(task, partial(adapter.run, adapter.build(task)))
