"""A compaction strategy, which the agent applies before each model call."""

from agent_framework import CompactionStrategy, SummarizationStrategy, TruncationStrategy

from arena.adapter import Task

from .model import connect


def strategy(task: Task) -> CompactionStrategy:
    assert task.compaction
    most = task.compaction.max_messages
    if task.compaction.by == "trimming":
        keeps = "keep-task" in task.settings
        return TruncationStrategy(max_n=most, compact_to=most, preserve_first_user_group=keeps)
    kept = most // 2
    return SummarizationStrategy(client=connect(task), target_count=kept, threshold=most - kept)
