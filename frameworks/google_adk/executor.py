"""Code blocks in a child Python, through the one executor that needs no Docker or cloud."""

from google.adk.code_executors import UnsafeLocalCodeExecutor

from arena.adapter import Task

HOW = "To run code, reply with it in a ```python block. You will be sent its output."


def executor(task: Task) -> UnsafeLocalCodeExecutor:
    local = UnsafeLocalCodeExecutor()
    if task.code_seconds:
        local.timeout_seconds = task.code_seconds
    return local
