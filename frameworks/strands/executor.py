"""Code on the host, as by default, or under `tuned` in the Monty interpreter."""

from typing import Any

from strands.vended_tools.programmatic_tool_caller import (
    make_programmatic_tool_caller,
    programmatic_tool_caller,
)
from strands.vended_tools.python_repl import python_repl

from arena.adapter import Task


def executor(task: Task) -> Any:
    if task.code_seconds:
        return make_programmatic_tool_caller(timeout=task.code_seconds)
    return programmatic_tool_caller if "monty" in task.settings else python_repl
