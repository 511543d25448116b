"""Several user turns. The conversation is the agent object's memory, so the object is kept."""

import pickle

from smolagents import MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Task

from .adapter import build
from .runs import complete

_conversations: dict[str, MultiStepAgent] = {}


def run(task: Task) -> Answer:
    # A new agent may be given another's steps, but nothing stores them or reads them from JSON.
    saved = task.state_dir / "steps.pickle"
    if not task.resume or task.session not in _conversations:
        _conversations[task.session] = build(task)
        if saved.exists():
            _conversations[task.session].memory.steps = pickle.loads(saved.read_bytes())
    agent = _conversations[task.session]
    answer = complete(agent, task)
    saved.write_bytes(pickle.dumps(agent.memory.steps))
    return answer
