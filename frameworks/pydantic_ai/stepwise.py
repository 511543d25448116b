"""Crashes, through Pydantic AI Harness: the history is stored after each round of calls."""

from typing import Any

from pydantic_ai.messages import ModelMessage
from pydantic_ai_harness.step_persistence import SqliteStepStore, StepPersistence

from arena.adapter import Task

from . import sessions  # noqa: F401  # It runs the turn, and is slow to import after the fork.


async def stepwise(task: Task, kept: list[ModelMessage]) -> tuple[list[ModelMessage], Any]:
    """The latest history, and the capability that stores the next.

    A run that was killed early has no snapshot, and one that paused has ended in `kept`.
    """
    store = SqliteStepStore(database=task.state_dir / "steps.sqlite")
    persistence: Any = StepPersistence(store=store)
    for run in reversed(await store.list_runs(conversation_id=task.session)):
        if kept and kept[-1].run_id == run.run_id:
            break
        if snapshot := await store.latest_snapshot(run_id=run.run_id):
            return list(snapshot.messages), persistence
    return kept, persistence
