"""Code in a child Python, through the local executor."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from autogen_ext.code_executors.local import LocalCommandLineCodeExecutor
from autogen_ext.tools.code_execution import PythonCodeExecutionTool

from arena.adapter import Task


@asynccontextmanager
async def code_tool(task: Task) -> AsyncIterator[PythonCodeExecutionTool]:
    seconds = task.code_seconds
    local = LocalCommandLineCodeExecutor(seconds) if seconds else LocalCommandLineCodeExecutor()
    async with local:
        yield PythonCodeExecutionTool(local)
