"""Rules on tools, enforced by hand."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_rules import run_ruled

from .client import Client


def run(task: Task) -> Answer | Paused:
    return run_ruled(task, Client(task).ask)
