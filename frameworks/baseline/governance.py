"""Rules on tools, enforced by hand."""

from contextlib import closing

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_rules import run_ruled

from .client import Client


def run(task: Task) -> Answer | Paused:
    with closing(Client(task)) as client:
        return run_ruled(task, client.ask)
