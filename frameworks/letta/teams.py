"""Agents as tools: the first role messages the others with Letta's own tool for that."""

from dataclasses import replace

from letta_client import Letta

from arena.adapter import Task

from .agents import Agent, provide

MESSAGE_TOOL = "send_message_to_agent_and_wait_for_reply"


def leader(client: Letta, task: Task) -> Agent:
    assert task.team
    first, *others = task.team.roles
    untyped = replace(task, output_schema=None)
    roster = [f"- {r.name} ({provide(client, untyped, r).id}): {r.description}" for r in others]
    instructions = "\n".join([first.instructions, "", "Agents that you can message:", *roster])
    # The tool makes a client of its own, which would otherwise turn to Letta's cloud.
    secrets = {
        "LETTA_BASE_URL": str(client.base_url),
        "LETTA_SERVER_URL": str(client.base_url),
        "LETTA_API_KEY": client.api_key or "",
        "LETTA_CUSTOM_HEADERS": f"user_id: {client.default_headers['user_id']}",
    }
    tools = client.tools.list(name=MESSAGE_TOOL).items
    return provide(client, task, replace(first, instructions=instructions), tools, secrets)
