"""Code on the host, as by default, or under `tuned` in the Monty interpreter."""

from strands.vended_tools.programmatic_tool_caller import (
    make_programmatic_tool_caller,
    programmatic_tool_caller,
)
from strands.vended_tools.python_repl import python_repl

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    tool = programmatic_tool_caller if task.tuned else python_repl
    if task.code_seconds:
        tool = make_programmatic_tool_caller(timeout=task.code_seconds)
    return await adapter.run(adapter.build(task, tool), task)
