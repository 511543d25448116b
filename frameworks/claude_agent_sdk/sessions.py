"""Approvals, conversations and resumption, on the CLI's own transcripts."""

import os
from collections.abc import AsyncIterator
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, get_session_messages, list_sessions

from arena.adapter import Answer, Paused, Pending, Task

from .adapter import answer, ask, config_dir
from .adapter import build as build_options
from .gates import deferring_hook, permission_callback
from .tools import PREFIX


async def run(task: Task) -> Answer | Paused:
    options = build_options(task)
    if any(tool.approval for tool in task.tools):
        options.can_use_tool = permission_callback(task)
        if "durable_approval" in task.needs:
            options.hooks = {"PreToolUse": [deferring_hook(task)]}
    result = await ask(_open_session(options, task), options, task)
    if (call := result.deferred_tool_use) and not result.is_error:
        return Paused([Pending(call.id, call.name.removeprefix(PREFIX), call.input)])
    return answer(result, task)


def _open_session(options: ClaudeAgentOptions, task: Task) -> str | AsyncIterator[dict[str, Any]]:
    """Point `options` at a new or stored session, and return the prompt for it."""
    # The SDK's readers look only at this process's environment.
    os.environ["CLAUDE_CONFIG_DIR"] = str(config_dir(task))
    stored = _stored_session(str(task.state_dir))
    if stored is None:
        return task.input if task.message is None else task.message
    options.resume = stored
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
