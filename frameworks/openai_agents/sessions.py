"""History lives in a `SQLiteSession`; a paused run is a `RunState` that the caller keeps."""

from contextlib import closing
from pathlib import Path
from typing import Any

from agents import Agent, RunConfig, RunState, SQLiteSession

from arena.adapter import Answer, Paused, Task

from . import durable
from .approvals import decided, pending
from .runs import answer, drive, in_workflow


async def converse(agent: Agent[Any], task: Task, config: RunConfig) -> Answer | Paused:
    if in_workflow(task):
        return await durable.converse(agent, task, config)
    if task.compaction:
        from agents import SessionSettings

        config.session_settings = SessionSettings(limit=task.compaction.max_messages)

    stored = task.state_dir / "run_state.json"
    with closing(SQLiteSession(task.session, task.state_dir / "session.sqlite")) as session:
        start: Any
        if task.decisions:
            start = await decided(agent, stored.read_text("utf-8"), task.decisions)
        elif task.message is not None:
            start = task.message
            stored.unlink(missing_ok=True)  # The user has moved on from any pause.
        elif stored.exists() and (state := await _unfinished(agent, stored, session)):
            start = state
        else:
            # After a kill, no new input carries on from what the session holds.
            start = [] if await session.get_items(limit=1) else task.input
        result = await drive(agent, start, task, config, session=session)

    # The SDK leaves it to the caller to see that a pause is not resumed twice.
    if result.interruptions or task.decisions:
        stored.write_text(result.to_state().to_string(), "utf-8")
    if result.interruptions:
        return Paused(pending(result))
    return answer(result)


async def _unfinished(
    agent: Agent[Any], stored: Path, session: SQLiteSession
) -> RunState[Any] | None:
    """The paused run, unless the session has got further. Only it holds a call with no result."""
    state = await RunState.from_string(agent, stored.read_text("utf-8"))
    items: list[Any] = await session.get_items()
    done = {item["call_id"] for item in items if item.get("type") == "function_call_output"}
    return state if any(item.call_id not in done for item in state.get_interruptions()) else None
