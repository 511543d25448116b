"""Code in an IPython kernel, through `CodeMode`, which has the limit that `PythonTools` lacks."""

from agno.tools.code import CodeMode

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    agent, kernel = adapter.build(task), CodeMode(timeout=task.code_seconds)
    agent.add_tool(kernel)
    try:
        return adapter.run(agent, task)
    finally:
        kernel.shutdown()
