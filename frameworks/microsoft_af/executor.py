"""Code in the Monty interpreter, through a context provider."""

from agent_framework.monty import MontyCodeActProvider

from arena.adapter import Task


def interpreter(task: Task) -> MontyCodeActProvider:
    limits = {"max_duration_secs": task.code_seconds} if task.code_seconds else None
    return MontyCodeActProvider(resource_limits=limits)
