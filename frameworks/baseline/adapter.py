"""The control with no framework and no package: a hand-written loop on the standard library."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop_agent import run_agent

from .client import ask


def run(task: Task) -> Answer | Paused:
    return run_agent(task, ask)
