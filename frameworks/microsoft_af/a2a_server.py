"""An `A2AExecutor` in a2a-sdk's server."""

from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from agent_framework import FileHistoryProvider
from agent_framework.a2a import A2AExecutor
from starlette.applications import Starlette

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    listener, old = Listener(), "a2a_0_3" in task.needs
    agent = adapter.agent_for(task)
    if "a2a_context" in task.needs:
        agent.context_providers.append(FileHistoryProvider(task.state_dir / "history"))
    executor = A2AExecutor(agent, stream=task.model.stream)
    card = agent_card(listener.url, ["1.0", "0.3"] if old else ["1.0"])
    handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
    calls = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=old)
    return listener.serve(Starlette(routes=[*create_agent_card_routes(card), *calls]))


def agent_card(url: str, versions: list[str]) -> AgentCard:
    return AgentCard(
        name="Assistant",
        description="Does what the user asks.",
        version="1.0.0",
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        capabilities=AgentCapabilities(streaming=True),
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
            for version in versions
        ],
        skills=[AgentSkill(id="help", name="Help", description="Answers.", tags=["help"])],
    )
