"""What an adapter is given and hands back. Runs inside the worker; imports nothing of the core.

An adapter module defines `run(task)`, plain or async, which returns an `Answer` or a `Paused`, or
raises. If it also defines `build(task)`, then `run(agent, task)` gets what `build` returned, and
the harness can put several tasks to one agent.
"""

from arena.adapter.facilities import Compaction, McpServer, Memory, Tracing
from arena.adapter.results import Answer, Paused, Pending, Serving, Stopped, Unsupported, Usage
from arena.adapter.rule import Rule
from arena.adapter.task import Decision, Model, Task
from arena.adapter.team import Role, Team
from arena.adapter.tool import Tool, ToolError

__all__ = [
    "Answer",
    "Compaction",
    "Decision",
    "McpServer",
    "Memory",
    "Model",
    "Paused",
    "Pending",
    "Role",
    "Rule",
    "Serving",
    "Stopped",
    "Task",
    "Team",
    "Tool",
    "ToolError",
    "Tracing",
    "Unsupported",
    "Usage",
]
