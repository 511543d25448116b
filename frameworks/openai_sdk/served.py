"""The loop, served over A2A and AG-UI."""

from functools import partial

from arena.adapter import Serving, Task
from frameworks.shared.loop_served import Agent, serve

from . import adapter


def run(task: Task) -> Serving:
    return serve(Agent(task, partial(adapter.ask, adapter.build(task))))
