"""Spans, written by hand."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_spans import run_traced

from .client import Client


def run(task: Task) -> Answer | Paused:
    return run_traced(task, Client(task).ask)
