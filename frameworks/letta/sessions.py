"""Approvals, further turns and restarts. The server's database holds the conversation."""

import json

from letta_client.types.agents.message_create_params import Message

from arena.adapter import Paused, Pending, Task

from .agents import Agent


def next_message(agent: Agent, task: Task) -> Message:
    if task.decisions:
        return {
            "type": "approval",
            "approvals": [
                {
                    "type": "approval",
                    "tool_call_id": decision.id,
                    "approve": decision.approve,
                    "reason": decision.reason or None,
                }
                for decision in task.decisions
            ],
        }
    if task.message is not None:
        return {"role": "user", "content": task.message}
    if task.resume:
        # Letta stores each finished step, but only a new message sets an agent going again.
        last = agent.client.agents.messages.list(agent.id, order="desc", limit=1).items[0]
        if last.message_type != "system_message":
            return {"role": "user", "content": "Continue."}
    return {"role": "user", "content": task.input}


def pending(agent: Agent) -> Paused | None:
    state = agent.client.agents.retrieve(agent.id, include=["agent.pending_approval"])
    if (request := state.pending_approval) is None:
        return None
    calls = request.tool_calls if isinstance(request.tool_calls, list) else []
    return Paused([Pending(c.tool_call_id, c.name, json.loads(c.arguments)) for c in calls])
