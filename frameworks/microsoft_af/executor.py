"""Code in the Monty interpreter, through a context provider."""

from agent_framework.monty import MontyCodeActProvider

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    limits = {"max_duration_secs": task.code_seconds} if task.code_seconds else None
    provider = MontyCodeActProvider(resource_limits=limits)
    return await adapter.run(adapter.build(task, context_providers=[provider]), task)
