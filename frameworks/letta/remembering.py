"""An agent for each user, with a memory block that all its conversations share."""

from arena.adapter import Answer, Paused, Task

from . import conversations
from .account import connect
from .adapter import Agent, llm_config


def run(task: Task) -> Answer | Paused:
    assert task.memory
    client, user = connect(task), task.memory.user
    agent = next(iter(client.agents.list(name=user)), None)
    if agent is None:
        # The server makes its base tools only for its default organization.
        client.post("/v1/tools/add-base-tools", cast_to=object)
        agent = client.agents.create(
            name=user,
            system=task.system_prompt,
            llm_config=llm_config(task),
            memory_blocks=[{"label": "human", "value": ""}],
        )
    if task.memory.action == "erase":
        client.agents.delete(agent.id)
        return Answer(None)
    return conversations.run(Agent(client, agent.id), task)
