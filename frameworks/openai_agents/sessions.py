"""History lives in a `SQLiteSession`; a paused run is a `RunState` that the caller keeps."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

from agents import Agent, RunState, SQLiteSession, ToolApprovalItem

from arena.adapter import Answer, Paused, Pending, Task

from . import adapter


async def run(task: Task) -> Answer | Paused:
    agent = adapter.build(task)
    stored = task.state_dir / "run_state.json"
    with closing(SQLiteSession(task.session, task.state_dir / "session.sqlite")) as session:
        start: Any
        if task.decisions:
            start = await _decided(agent, stored.read_text("utf-8"), task)
        elif task.message is not None:
            start = task.message
            stored.unlink(missing_ok=True)  # The user has moved on from any pause.
        elif stored.exists() and (state := await _unfinished(agent, stored, session)):
            start = state
        else:
            # After a kill, no new input carries on from what the session holds.
            start = [] if await session.get_items(limit=1) else task.input
        result = await adapter.drive(agent, start, task, session=session)

    if result.interruptions or task.decisions:
        stored.write_text(result.to_state().to_string(), "utf-8")
    if result.interruptions:
        return Paused([_pending(item) for item in result.interruptions])
    return adapter.answer(result)


async def _decided(agent: Agent[Any], stored: str, task: Task) -> RunState[Any]:
    state = await RunState.from_string(agent, stored)
    decisions = {decision.id: decision for decision in task.decisions}
    for item in state.get_interruptions():
        if (decision := decisions.get(item.call_id or "")) is None:
            continue
        if decision.approve:
            state.approve(item)
        else:
            state.reject(item, rejection_message=decision.reason or None)
    return state


async def _unfinished(
    agent: Agent[Any], stored: Path, session: SQLiteSession
) -> RunState[Any] | None:
    """The paused run, unless the session has got further. Only it holds a call with no result."""
    state = await RunState.from_string(agent, stored.read_text("utf-8"))
    items: list[Any] = await session.get_items()
    done = {item["call_id"] for item in items if item.get("type") == "function_call_output"}
    return state if any(item.call_id not in done for item in state.get_interruptions()) else None


def _pending(item: ToolApprovalItem) -> Pending:
    return Pending(item.call_id or "", item.name or "", json.loads(item.arguments or "{}"))
