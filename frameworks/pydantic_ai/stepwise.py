"""Crashes, through Pydantic AI Harness: the history is stored after each round of calls."""

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.messages import ModelMessage
from pydantic_ai_harness import StepPersistence
from pydantic_ai_harness.step_persistence import SqliteStepStore

from arena.adapter import Answer, Paused, Task

from . import durable
from .adapter import agent_options, answer, run_options
from .approvals import pending, results


async def run(task: Task) -> Answer | Paused:
    if task.tuned:
        return await durable.run(task)

    store = SqliteStepStore(database=task.state_dir / "steps.sqlite")
    options = agent_options(task)
    options["output_type"] = [options["output_type"], DeferredToolRequests]
    options["capabilities"].append(StepPersistence(store=store))
    history = await _latest(store, task)
    result = await Agent(**options).run(
        task.message or (None if history else task.input),
        message_history=history,
        deferred_tool_results=results(task.decisions) if task.decisions else None,
        conversation_id=task.session,
        **run_options(task),
    )
    if isinstance(result.output, DeferredToolRequests):
        return Paused(pending(result.output))
    return answer(result)


async def _latest(store: SqliteStepStore, task: Task) -> list[ModelMessage]:
    """A run that was killed early has no snapshot, and one that paused counts as interrupted."""
    for run in reversed(await store.list_runs(conversation_id=task.session)):
        if snapshot := await store.latest_snapshot(run_id=run.run_id, include_interrupted=True):
            return list(snapshot.messages)
    return []
