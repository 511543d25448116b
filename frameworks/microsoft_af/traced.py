"""Agent Framework's spans go to the global provider."""

from arena.adapter import Answer, Task
from frameworks.shared.otel import global_provider

from . import adapter


async def run(task: Task) -> Answer:
    global_provider(task)
    return await adapter.run(adapter.build(task), task)
