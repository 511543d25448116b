"""Later legs, on the CLI's own transcripts."""

import os
from collections.abc import AsyncIterator
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, get_session_messages, list_sessions

from arena.adapter import Task


def resume(options: ClaudeAgentOptions, task: Task) -> str | AsyncIterator[dict[str, Any]]:
    """Point `options` at the stored session, if there is one, and return the prompt for it."""
    # The SDK's readers look only at this process's environment.
    os.environ["CLAUDE_CONFIG_DIR"] = options.env["CLAUDE_CONFIG_DIR"]
    stored = _stored_session(str(options.cwd))
    if stored is None:
        return task.input if task.message is None else task.message
    options.resume, options.session_id = stored, None
    if task.tuned and isinstance(prompt := options.system_prompt, str):
        options.system_prompt = {"type": "custom", "prompt": prompt, "snapshot": False}
    if task.message is not None:
        return task.message
    # After a kill, a prompt shows the model the call that was cut off. The alternative,
    # CLAUDE_CODE_RESUME_INTERRUPTED_TURN, can drop that call, and the model then repeats it.
    return _no_prompt() if task.decisions else "Continue from where you left off."


def _stored_session(folder: str) -> str | None:
    """An early kill can leave a session with no messages, which cannot be resumed."""
    sessions = (session.session_id for session in list_sessions(folder))
    return next((each for each in sessions if get_session_messages(each, folder)), None)


async def _no_prompt() -> AsyncIterator[dict[str, Any]]:
    """A deferred call resumes by itself."""
    return
    yield
