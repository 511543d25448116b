"""Code blocks in a child Python, through the one executor that needs no Docker or cloud."""

from dataclasses import replace

from google.adk.code_executors import UnsafeLocalCodeExecutor
from google.adk.runners import InMemoryRunner

from arena.adapter import Answer, Task

from . import adapter

HOW = "To run code, reply with it in a ```python block. You will be sent its output."


async def run(task: Task) -> Answer:
    executor = UnsafeLocalCodeExecutor()
    if task.code_seconds:
        executor.timeout_seconds = task.code_seconds
    task = replace(task, system_prompt=f"{task.system_prompt}\n{HOW}")
    app = adapter.build_app(task, code_executor=executor)
    return await adapter.run(InMemoryRunner(app=app), task)
