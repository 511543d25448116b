"""Crashes, through Pydantic AI Harness: the history is stored after each round of calls."""

from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage
from pydantic_ai_harness import StepPersistence
from pydantic_ai_harness.step_persistence import SqliteStepStore

from arena.adapter import Answer, Paused, Task, Unsupported

from . import durable
from .adapter import agent_options, answer, run_options


async def run(task: Task) -> Answer | Paused:
    if task.tuned:
        return await durable.run(task)
    if any(tool.approval for tool in task.tools):
        raise Unsupported("our adapter does not join StepPersistence with approvals")

    store = SqliteStepStore(database=task.state_dir / "steps.sqlite")
    options = agent_options(task)
    options["capabilities"].append(StepPersistence(store=store))
    history = await _latest(store, task)
    result = await Agent(**options).run(
        task.message or (None if history else task.input),
        message_history=history,
        conversation_id=task.session,
        **run_options(task),
    )
    return answer(result)


async def _latest(store: SqliteStepStore, task: Task) -> list[ModelMessage]:
    """A run that was killed early has no snapshot, so an earlier one may hold the latest."""
    for run in reversed(await store.list_runs(conversation_id=task.session)):
        if snapshot := await store.latest_snapshot(run_id=run.run_id):
            return list(snapshot.messages)
    return []
