"""The control with no framework and no package: a hand-written loop on the standard library."""

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_tuned import TunedLoop

from .client import Client


def run(task: Task) -> Answer | Paused:
    loop = TunedLoop if task.tuned else Loop
    return loop(task, Client(task).ask).run()
