"""The agent as a FastA2A app."""

from fasta2a.pydantic_ai import agent_to_a2a  # type: ignore[import-untyped]

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    listener = Listener()
    return listener.serve(agent_to_a2a(adapter.build(task), url=listener.url))
