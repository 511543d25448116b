"""An `A2AServer` that builds an agent for each context."""

from strands.multiagent.a2a import A2AServer

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    listener = Listener()
    server = A2AServer(
        agent_factory=lambda _: adapter.build(task, description="Does what the user asks."),
        port=listener.port,
        enable_a2a_compliant_streaming=task.tuned,
    )
    return listener.serve(server.to_starlette_app())
