"""Code in the host's shell, through the shell middleware."""

from typing import Any

from langchain.agents.middleware import HostExecutionPolicy, ShellToolMiddleware

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    policy = HostExecutionPolicy()
    if task.code_seconds:
        policy = HostExecutionPolicy(command_timeout=task.code_seconds, termination_timeout=1)
    shell: Any = ShellToolMiddleware(execution_policy=policy)
    return adapter.run(adapter.build(task, [shell]), task)
