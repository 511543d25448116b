"""Code in smolagents' own interpreter, as a tool."""

from smolagents import PythonInterpreterTool  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    limit = {"timeout_seconds": task.code_seconds} if task.code_seconds else {}
    return adapter.run(adapter.build(task, PythonInterpreterTool(**limit)), task)
