"""Capabilities from Pydantic AI Harness, its makers' add-on."""

from collections.abc import Iterator
from typing import Any

from pydantic_ai_harness import CodeMode, Memory, Skills, compaction
from pydantic_ai_harness.memory import FileStore

from arena.adapter import Answer, Compaction, Task


def add_ons(task: Task) -> Iterator[Any]:
    if task.memory:
        yield Memory(FileStore(task.state_dir / "memory"), namespace=task.memory.user)
    if task.skills:
        yield Skills(task.skills)
    if task.compaction:
        yield _shortening(task.compaction, task)
    if any(need.startswith("code_") for need in task.needs):
        seconds = task.code_seconds
        yield CodeMode(resource_limits={"max_duration_secs": seconds} if seconds else None)


def _shortening(bounds: Compaction, task: Task) -> Any:
    most = bounds.max_messages
    if bounds.by == "summary":
        return compaction.SummarizingCompaction(max_messages=most, keep_messages=most // 2)
    if "keep-effects" in task.settings:
        effects = frozenset(tool.name for tool in task.tools if tool.effect)
        return compaction.ClearToolResults(max_messages=most, exclude_tools=effects)
    return compaction.SlidingWindowCompaction(max_messages=most, keep_messages=most)


async def erase(task: Task) -> Answer:
    assert task.memory
    store = FileStore(task.state_dir / "memory")
    for path in await store.list_paths(f"{task.memory.user}/", limit=1000):
        file = await store.read(path, max_chars=1)
        await store.delete(path, expected_version=file.version if file else None)
    return Answer(None)
