"""Code in a child Python, through the local executor."""

from autogen_ext.code_executors.local import LocalCommandLineCodeExecutor
from autogen_ext.tools.code_execution import PythonCodeExecutionTool

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    seconds = task.code_seconds
    local = LocalCommandLineCodeExecutor(seconds) if seconds else LocalCommandLineCodeExecutor()
    async with local:
        return await adapter.run(adapter.build(task, PythonCodeExecutionTool(local)), task)
