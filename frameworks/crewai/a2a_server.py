"""CrewAI's card and task execution, in a2a-sdk's server."""

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from crewai import Agent
from crewai.a2a import A2AServerConfig
from crewai.a2a.utils.task import cancel, execute

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


class Executor(AgentExecutor):
    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        await execute(self.agent, context, event_queue)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await cancel(context, event_queue)


def run(task: Task) -> Serving:
    listener, agent = Listener(), adapter.hire(task, a2a=A2AServerConfig())
    card = agent.to_agent_card(listener.url)  # type: ignore[attr-defined]  # Added by the config.
    handler = DefaultRequestHandler(Executor(agent), InMemoryTaskStore())
    return listener.serve(A2AStarletteApplication(card, handler).build())
