"""Approvals, conversations and crashes: one thread in a SQLite checkpointer."""

import json
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

import aiosqlite
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command, Interrupt

from arena.adapter import Decision, Pending, Task

_left_open: dict[str, AsyncSqliteSaver] = {}


async def saver(task: Task, stack: AsyncExitStack) -> AsyncSqliteSaver:
    path = str(task.state_dir / "checkpoints.db")
    if "cancellation" not in task.needs:
        return await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(path))
    # Kept, as a server keeps it. Closing it straight after a cancel can leave the file locked.
    if path not in _left_open:
        _left_open[path] = AsyncSqliteSaver(await aiosqlite.connect(path))
    return _left_open[path]


async def resumption(agent: Any, task: Task, config: Any, first_input: Any) -> Any:
    """The input that goes on after a pause or a kill. None means from the last checkpoint."""
    if task.decisions:
        return resume(task.decisions)
    return None if await agent.checkpointer.aget_tuple(config) else first_input


def pending(interrupt: Interrupt) -> list[Pending]:
    """One interrupt holds a turn's gated calls, known by position. An edit must name its tool."""
    return [
        Pending(json.dumps([interrupt.id, place, action["name"]]), action["name"], action["args"])
        for place, action in enumerate(interrupt.value["action_requests"])
    ]


def resume(decisions: Sequence[Decision]) -> Command[Any]:
    replies: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for decision in sorted(decisions, key=lambda decision: json.loads(decision.id)):
        interrupt_id, _, name = json.loads(decision.id)
        reply = replies.setdefault(interrupt_id, {"decisions": []})
        reply["decisions"].append(review(decision, name))
    return Command(resume=replies)


def review(decision: Decision, name: str) -> dict[str, Any]:
    if not decision.approve:
        return {"type": "reject", "message": decision.reason}
    if decision.arguments is None:
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": name, "args": decision.arguments}}
