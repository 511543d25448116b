"""A shorter history: a plugin that keeps the last turns, or the App's compaction of events."""

from google.adk.apps.app import App, EventsCompactionConfig
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin

from arena.adapter import Task

MESSAGES_IN_A_TURN = 4
"""The plugin counts turns. One with a tool has a request, a call, its result and an answer."""


def shorten(app: App, task: Task) -> None:
    assert task.compaction
    most = task.compaction.max_messages
    if task.compaction.by == "trimming":
        app.plugins.append(ContextFilterPlugin(max(1, most // MESSAGES_IN_A_TURN)))
        return
    # The threshold is on the whole prompt, so the fixed part is added, at four bytes a token.
    fixed = task.system_prompt + "".join(f"{t.description}{t.parameters}" for t in task.tools)
    app.events_compaction_config = EventsCompactionConfig(
        token_threshold=task.compaction.max_tokens + len(fixed) // 4, event_retention_size=most // 2
    )
