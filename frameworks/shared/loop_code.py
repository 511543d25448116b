"""The controls' executor: a child Python. Under `tuned`, an audit hook keeps it in its folder.

The hook stops plain code, which shows that the items can be passed. It is no security boundary.
"""

import subprocess
import sys
from dataclasses import dataclass, replace
from typing import Any

from arena.adapter import Task, Tool, ToolError

_CONFINE = """
import os, sys
def audit(event, arguments, allowed=(os.getcwd() + os.sep, os.path.dirname(os.__file__) + os.sep)):
    outside = event == "open" and not os.path.abspath(str(arguments[0])).startswith(allowed)
    if outside or event == "socket.connect":
        raise PermissionError(f"{event} is not allowed")
sys.addaudithook(audit)
"""


def with_executor(task: Task) -> Task:
    schema = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
    tool = Executor("run_python", "Run Python, and get what it prints.", schema, url="", task=task)
    return replace(task, tools=(*task.tools, tool))


@dataclass(frozen=True, kw_only=True)
class Executor(Tool):
    task: Task

    def call(
        self, arguments: dict[str, Any], call_id: str | None = None, context: Any = None
    ) -> str:
        task = self.task
        confined = "confine" in task.settings
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _CONFINE * confined + arguments["code"]],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                cwd=task.state_dir,
                env={} if confined else None,
                timeout=task.code_seconds,
            )
        except subprocess.TimeoutExpired:
            raise ToolError(f"the code was ended after {task.code_seconds} s") from None
        return done.stdout + done.stderr
