"""Approvals, further turns and restarts. The server's database holds the agent."""

from arena.adapter import Answer, Paused, Task

from .account import connect
from .adapter import Agent, llm_config, paused, pending_approval, send
from .adapter import build as create_agent


def run(task: Task) -> Answer | Paused:
    if not task.resume:
        return send(create_agent(task), task, {"role": "user", "content": task.input})
    client = connect(task)
    agent = Agent(client, client.agents.list(name=task.session).items[0].id)
    if "wire_swap" in task.needs:
        client.agents.update(agent.id, llm_config=llm_config(task))
    if task.decisions:
        return decide(agent, task)
    if task.message is not None:
        return send(agent, task, {"role": "user", "content": task.message})
    return carry_on(agent, task)


def decide(agent: Agent, task: Task) -> Answer | Paused:
    return send(
        agent,
        task,
        {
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
        },
    )


def carry_on(agent: Agent, task: Task) -> Answer | Paused:
    """Letta stores each finished step, but only a new message sets an agent going again."""
    if request := pending_approval(agent):
        return paused(request)
    last = agent.client.agents.messages.list(agent.id, order="desc", limit=1).items[0]
    message = task.input if last.message_type == "system_message" else "Continue."
    return send(agent, task, {"role": "user", "content": message})
