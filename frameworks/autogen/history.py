"""The model context, which decides how much of the history is sent."""

from autogen_core.model_context import (
    BufferedChatCompletionContext,
    ChatCompletionContext,
    HeadAndTailChatCompletionContext,
    UnboundedChatCompletionContext,
)

from arena.adapter import Task


def window(task: Task) -> ChatCompletionContext:
    if not task.compaction:
        return UnboundedChatCompletionContext()
    most = task.compaction.max_messages
    if "keep-task" in task.settings:
        # One more message stands for those that are skipped.
        return HeadAndTailChatCompletionContext(head_size=1, tail_size=max(1, most - 2))
    return BufferedChatCompletionContext(most)
