"""Separate tasks for one agent: each is a conversation of its own."""

from arena.adapter import Answer, Paused, Task

from .adapter import Agent, build, outcome

__all__ = ["build", "run"]


def run(agent: Agent, task: Task) -> Answer | Paused:
    conversation = agent.client.conversations.create(agent_id=agent.id)
    events = agent.client.conversations.messages.create(
        conversation.id,
        messages=[{"role": "user", "content": task.input}],
        max_steps=task.step_limit,
        stream_tokens=task.model.stream,
    )
    return outcome(agent, task, events)
