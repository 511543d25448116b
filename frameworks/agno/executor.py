"""Code in the agent's own process, through `PythonTools`."""

from agno.tools.python import PythonTools

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    agent = adapter.build(task)
    agent.add_tool(PythonTools(include_tools=["run_python_code"]))
    return adapter.run(agent, task)
