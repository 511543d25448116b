"""The loop, served over A2A and AG-UI."""

from arena.adapter import Serving, Task
from frameworks.shared.loop_served import Agent, serve

from .client import ask


def run(task: Task) -> Serving:
    return serve(Agent(task, ask))
