"""Spans from the server, which the trial has to itself and which exports them."""

from arena.adapter import Answer, Paused, Task

from . import adapter


def run(task: Task) -> Answer | Paused:
    agent = adapter.build(task)
    try:
        return adapter.run(agent, task)
    finally:
        agent.client.post("/flush-spans", cast_to=object)
