"""Spans, written by hand."""

from contextlib import closing

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_spans import run_traced

from .client import Client


def run(task: Task) -> Answer | Paused:
    with closing(Client(task)) as client:
        return run_traced(task, client.ask)
