"""A shorter history. Agno has one setting for earlier runs, and another for the run in hand."""

from typing import Any

from agno.compression.manager import CompressionManager

from arena.adapter import Task, Unsupported


def shortening(task: Task) -> dict[str, Any]:
    assert task.compaction
    bounds, several_runs = task.compaction, "conversation" in task.needs
    if bounds.by == "trimming":
        if not several_runs:
            raise Unsupported("num_history_messages bounds earlier runs; nothing trims within one")
        return {"num_history_messages": bounds.max_messages}
    if not several_runs:
        results = bounds.max_messages // 2  # Each comes with the message that holds its call.
        return {"compression_manager": CompressionManager(compress_tool_results_limit=results)}
    from agno.compaction import Compaction

    return {"compaction": Compaction(compact_at_tokens=bounds.max_tokens)}
