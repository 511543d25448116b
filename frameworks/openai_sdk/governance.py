"""Rules on tools, enforced by hand."""

from functools import partial

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_rules import run_ruled

from . import adapter


def run(task: Task) -> Answer | Paused:
    return run_ruled(task, partial(adapter.ask, adapter.build(task), task))
