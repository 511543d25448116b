"""Letta: an agent that lives in a server, which runs its loop and its tools."""

from collections.abc import Iterable
from typing import Any

from arena.adapter import Answer, Paused, Stopped, Task, Usage
from arena.adapter.team import Role

from .account import connect
from .agents import Agent, provide
from .sessions import next_message, pending


def build(task: Task) -> Agent:
    client = connect(task)
    if task.team:
        from .teams import leader

        return leader(client, task)
    name = task.memory.user if task.memory else task.session
    return provide(client, task, Role(name, "", task.system_prompt, task.tools))


def run(agent: Agent, task: Task) -> Answer | Paused:
    client = agent.client
    if task.memory and task.memory.action == "erase":
        client.agents.delete(agent.id)
        return Answer(None)
    if task.resume and not task.decisions and task.message is None and (paused := pending(agent)):
        return paused
    try:
        with task.on_cancel(lambda: client.agents.messages.cancel(agent.id)):
            return _outcome(agent, task, _send(agent, task))
    finally:
        if task.tracing:
            from .traced import flush

            flush(client)


def _send(agent: Agent, task: Task) -> Iterable[Any]:
    client, messages, steps = agent.client, [next_message(agent, task)], task.step_limit
    if task.memory or task.needs & {"agent_reuse", "concurrent_reuse"}:
        conversation = client.conversations.create(agent_id=agent.id)
        return client.conversations.messages.create(
            conversation.id, messages=messages, max_steps=steps, stream_tokens=task.model.stream
        )
    create = client.agents.messages.create
    if task.model.stream:
        return create(
            agent.id, messages=messages, max_steps=steps, streaming=True, stream_tokens=True
        )
    response = create(agent.id, messages=messages, max_steps=steps)
    return [*response.messages, response.stop_reason, response.usage]


def _outcome(agent: Agent, task: Task, events: Iterable[Any]) -> Answer | Paused:
    texts: dict[str, str] = {}
    stop_reason, usage = None, None
    for event in events:
        match event.message_type:
            case "assistant_message":
                if not texts and "text_streaming" in task.needs:
                    task.first_text()
                texts[event.id] = texts.get(event.id, "") + _text(event.content)
            case "stop_reason":
                stop_reason = event.stop_reason
            # In a team the response counts the leader's steps alone.
            case "usage_statistics" if not task.team:
                tokens = event.prompt_tokens, event.completion_tokens, event.cached_input_tokens
                usage = Usage(*tokens)
            case "error_message":
                raise Stopped(f"{event.error_type}: {event.message}")
    if stop_reason == "requires_approval" and (paused := pending(agent)):
        return paused
    if stop_reason not in ("end_turn", "tool_rule"):
        raise Stopped(f"stop_reason: {stop_reason}")
    return Answer(next(reversed(texts.values()), ""), usage)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(part.text for part in content)
