"""Several user turns. The conversation is the agent object's memory, so the object is kept."""

from smolagents import MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task, Unsupported

from .adapter import build
from .runs import complete

_conversations: dict[str, MultiStepAgent] = {}


def run(task: Task) -> Answer:
    if not task.resume:
        _conversations[task.session] = build(task)
    if task.session not in _conversations:
        raise Unsupported("an agent's memory has no store or loader, so it ends with the process")
    return complete(_conversations[task.session], task)
