"""The agent behind `to_a2a`."""

import asyncio

from a2a.types import AgentCard
from google.adk.a2a.utils.agent_card_builder import AgentCardBuilder
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import BaseAgent

from arena.adapter import Serving, Task, Unsupported
from frameworks.shared.asgi import HOST, Listener

from . import adapter


def run(task: Task) -> Serving:
    if {"a2a_card", "a2a_0_3"} <= task.needs:
        raise Unsupported("its own card lists 1.0 alone; one for 0.3 is the user's to write")
    listener, runner = Listener(), adapter.build(task)
    assert isinstance(runner.agent, BaseAgent)
    card = card_with_0_3(runner.agent, listener.url) if "a2a_0_3" in task.needs else None
    app = to_a2a(runner.agent, host=HOST, port=listener.port, runner=runner, agent_card=card)
    return listener.serve(app)


def card_with_0_3(agent: BaseAgent, url: str) -> AgentCard:
    card: AgentCard = asyncio.run(AgentCardBuilder(agent=agent, rpc_url=url).build())
    card.supported_interfaces.add(url=url, protocol_binding="JSONRPC", protocol_version="0.3")
    return card
