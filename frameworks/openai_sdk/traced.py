"""Spans, written by hand."""

from functools import partial

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_spans import run_traced

from . import adapter


def run(task: Task) -> Answer | Paused:
    return run_traced(task, partial(adapter.ask, adapter.build(task), task))
