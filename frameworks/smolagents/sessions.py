"""Several user turns. The conversation is an agent's steps, which the next agent is given."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager

from smolagents import MemoryStep, MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Task

_conversations: dict[str, list[MemoryStep]] = {}


@contextmanager
def continued(agent: MultiStepAgent, task: Task) -> Iterator[None]:
    # Nothing stores steps, or reads them from JSON.
    saved = task.state_dir / "steps.pickle"
    if task.session in _conversations:
        agent.memory.steps = _conversations[task.session]
    elif saved.exists():
        agent.memory.steps = pickle.loads(saved.read_bytes())
    try:
        yield
    finally:
        _conversations[task.session] = agent.memory.steps
        saved.write_bytes(pickle.dumps(agent.memory.steps))
