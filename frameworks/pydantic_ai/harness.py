"""Capabilities from Pydantic AI Harness, its makers' add-on."""

from collections.abc import Iterator
from typing import Any

import pydantic_ai_harness as harness
from pydantic_ai.messages import ModelMessage
from pydantic_ai_harness.memory import FileStore
from pydantic_ai_harness.step_persistence import SqliteStepStore

from arena.adapter import Answer, Compaction, Task


def add_ons(task: Task) -> Iterator[Any]:
    if task.memory:
        yield harness.Memory(FileStore(task.state_dir / "memory"), namespace=task.memory.user)
    if task.skills:
        yield harness.Skills(task.skills)
    if task.compaction:
        yield _shortening(task.compaction, task)
    if any(need.startswith("code_") for need in task.needs):
        seconds = task.code_seconds
        yield harness.CodeMode(resource_limits={"max_duration_secs": seconds} if seconds else None)


def _shortening(bounds: Compaction, task: Task) -> Any:
    most = bounds.max_messages
    if bounds.by == "summary":
        return harness.SummarizingCompaction(max_messages=most, keep_messages=most // 2)
    if task.tuned:
        effects = frozenset(tool.name for tool in task.tools if tool.effect)
        return harness.ClearToolResults(max_messages=most, exclude_tools=effects)
    return harness.SlidingWindowCompaction(max_messages=most, keep_messages=most)


async def erase(task: Task) -> Answer:
    assert task.memory
    store = FileStore(task.state_dir / "memory")
    for path in await store.list_paths(f"{task.memory.user}/", limit=1000):
        file = await store.read(path, max_chars=1)
        await store.delete(path, expected_version=file.version if file else None)
    return Answer(None)


async def stepwise(task: Task, kept: list[ModelMessage]) -> tuple[list[ModelMessage], Any]:
    """The latest history, and the capability that stores it after each round of calls.

    A run that was killed early has no snapshot, and one that paused has ended in `kept`.
    """
    store = SqliteStepStore(database=task.state_dir / "steps.sqlite")
    persistence: Any = harness.StepPersistence(store=store)
    for run in reversed(await store.list_runs(conversation_id=task.session)):
        if kept and kept[-1].run_id == run.run_id:
            break
        if snapshot := await store.latest_snapshot(run_id=run.run_id):
            return list(snapshot.messages), persistence
    return kept, persistence
