"""Agents as tools: the first role messages the others with Letta's own tool for that."""

from letta_client import Letta

from arena.adapter import Answer, Paused, Task
from arena.adapter.team import Role

from .account import connect
from .adapter import Agent, llm_config, send
from .tools import register

MESSAGE_TOOL = "send_message_to_agent_and_wait_for_reply"


def run(task: Task) -> Answer | Paused:
    assert task.team
    # The tool imports Letta, so it needs the server's own environment.
    client = connect(task, use_venv=False)
    first, *others = task.team.roles
    roster = [f"- {r.name} ({create(client, r, task)}): {r.description}" for r in others]
    leader = client.agents.create(
        name=first.name,
        system="\n".join([first.instructions, "", "Agents that you can message:", *roster]),
        llm_config=llm_config(task),
        include_base_tools=False,
        tool_ids=[
            *(register(client, tool, task) for tool in first.tools),
            client.tools.list(name=MESSAGE_TOOL).items[0].id,
        ],
        # The tool makes a client of its own, which would otherwise turn to Letta's cloud.
        secrets={
            "LETTA_BASE_URL": str(client.base_url),
            "LETTA_SERVER_URL": str(client.base_url),
            "LETTA_API_KEY": client.api_key or "",
            "LETTA_CUSTOM_HEADERS": f"user_id: {client.default_headers['user_id']}",
        },
    )
    ending = send(Agent(client, leader.id), task, {"role": "user", "content": task.input})
    # The response counts the leader's steps alone: each delegate's run is a request of its own.
    return Answer(ending.value) if isinstance(ending, Answer) else ending


def create(client: Letta, role: Role, task: Task) -> str:
    return client.agents.create(
        name=role.name,
        system=role.instructions,
        llm_config=llm_config(task),
        include_base_tools=False,
        tool_ids=[register(client, tool, task) for tool in role.tools],
    ).id
