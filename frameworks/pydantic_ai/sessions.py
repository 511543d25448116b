"""Approvals and conversations: the caller keeps the message history between runs."""

from contextlib import suppress

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.messages import ModelMessagesTypeAdapter

from arena.adapter import Answer, Paused, Task

from .adapter import agent_options, answer, run_options
from .approvals import pending, results

with suppress(ImportError):  # Older releases lack it, and still run the stock profile.
    from . import durable


async def run(task: Task) -> Answer | Paused:
    if task.tuned and "conversation" not in task.needs:
        return await durable.run(task)

    options = agent_options(task)
    options["output_type"] = [options["output_type"], DeferredToolRequests]
    stored = task.state_dir / "messages.json"
    history = ModelMessagesTypeAdapter.validate_json(stored.read_bytes()) if task.resume else []
    if task.tuned and task.message is not None:
        from pydantic_ai.messages import repair_messages

        history = repair_messages(history)

    result = await Agent(**options).run(
        task.message if task.resume else task.input,
        message_history=history,
        deferred_tool_results=results(task.decisions) if task.decisions else None,
        **run_options(task),
    )
    stored.write_bytes(result.all_messages_json())
    if isinstance(result.output, DeferredToolRequests):
        return Paused(pending(result.output))
    return answer(result)
