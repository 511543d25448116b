"""A shorter history: a plugin that keeps the last turns, or the App's compaction of events."""

from google.adk.apps.app import App, EventsCompactionConfig
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin

from arena.adapter import Task, Unsupported

MESSAGES_IN_A_TURN = 4
"""Some settings count turns. One with a tool has a request, a call, its result and an answer."""


def shorten(app: App, task: Task) -> None:
    assert task.compaction
    most = task.compaction.max_messages
    turns = max(1, most // MESSAGES_IN_A_TURN)
    whole_turns = "whole-turns" in task.settings
    if (task.compaction.by == "trimming" or whole_turns) and "conversation" not in task.needs:
        raise Unsupported("this setting shortens whole turns, and nothing within one")
    if task.compaction.by == "trimming":
        app.plugins.append(ContextFilterPlugin(num_invocations_to_keep=turns))
    elif whole_turns:
        by_turns = EventsCompactionConfig(compaction_interval=turns, overlap_size=0)
        app.events_compaction_config = by_turns
    else:
        # The threshold is on the whole prompt, so its fixed part is added, at four bytes a token.
        fixed = task.system_prompt + "".join(f"{t.description}{t.parameters}" for t in task.tools)
        app.events_compaction_config = EventsCompactionConfig(
            token_threshold=task.compaction.max_tokens + len(fixed) // 4,
            event_retention_size=most // 2,
        )
