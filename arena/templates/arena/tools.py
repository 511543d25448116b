"""The tools. Arena imports and runs this file, so an arena with handlers is code."""

from collections.abc import Callable
from typing import Any


def add_task(title: str, state: dict[str, Any], random: Callable[[str], str]) -> str:
    """Add a task to the list.

    Args:
        title: What is to be done.
    """
    # The model sees neither of these two. `state` lasts for one trial, and checks can read it.
    # `random("task")` is the value that checks call {{random.task}}.
    state.setdefault("tasks", []).append(title)
    return f"Added as task {random('task')}."
