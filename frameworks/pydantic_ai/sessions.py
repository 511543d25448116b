"""Approvals, conversations and cancels: the caller keeps the message history between runs."""

from contextlib import ExitStack, suppress
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, capture_run_messages
from pydantic_ai.messages import ModelMessagesTypeAdapter as Messages

from arena.adapter import Answer, Paused, Task

from .approvals import pending, results
from .runs import ask

with suppress(ImportError):  # Ahead of the fork, for `tuned`. Older releases lack what it needs.
    from . import durable  # noqa: F401


async def run_turn(agent: Agent[Any, Any], task: Task) -> Answer | Paused:
    file = task.state_dir / "messages.json"
    history = Messages.validate_json(file.read_bytes()) if file.exists() else []
    options: dict[str, Any] = {}
    if "durability" in task.needs:
        from .stepwise import stepwise

        history, persistence = await stepwise(task, history)
        options = {"capabilities": [persistence], "conversation_id": task.session}
    if task.decisions:
        options["deferred_tool_results"] = results(task.decisions)
    if "repair-messages" in task.settings and task.message is not None:
        from pydantic_ai.messages import repair_messages

        history = repair_messages(history)
    prompt = task.message or (None if history else task.input)

    with capture_run_messages() as captured, ExitStack() as stack:
        if "cancellation" in task.needs:
            from pydantic_ai import CancellationToken

            options["cancellation_token"] = token = CancellationToken()
            stack.enter_context(task.on_cancel(token.cancel))
        try:
            answer, messages = await ask(agent, prompt, task, message_history=history, **options)
        except Exception as error:
            # RunCancelled carries the history to go on from. For other errors it is captured.
            kept = error.all_messages() if hasattr(error, "all_messages") else captured
            file.write_bytes(Messages.dump_json(kept or history))
            raise
    file.write_bytes(Messages.dump_json(messages))
    paused = isinstance(answer.value, DeferredToolRequests)
    return Paused(pending(answer.value)) if paused else answer
