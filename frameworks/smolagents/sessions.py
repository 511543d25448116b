"""Several user turns. The conversation is an agent's steps, which the next agent is given."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from smolagents import ActionStep, MemoryStep, MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Task

_conversations: dict[str, list[MemoryStep]] = {}


@contextmanager
def continued(agent: MultiStepAgent, task: Task) -> Iterator[None]:
    # Nothing stores steps, or reads them from JSON.
    saved = task.state_dir / "steps.pickle"
    if task.session in _conversations:
        agent.memory.steps = _conversations[task.session]
    elif saved.exists():
        agent.memory.steps = [_unpacked(step, agent) for step in pickle.loads(saved.read_bytes())]
    try:
        yield
    finally:
        _conversations[task.session] = agent.memory.steps
        saved.write_bytes(pickle.dumps([*map(_packed, agent.memory.steps)]))


def _packed(step: MemoryStep) -> MemoryStep:
    """An error cannot be made without a logger, so only its class and text are kept.

    `action_output` may be any object that the code made, and the model is never sent it.
    """
    if not isinstance(step, ActionStep):
        return step
    error = step.error and (type(step.error), str(step.error))
    return replace(step, error=error, action_output=None)


def _unpacked(step: MemoryStep, agent: MultiStepAgent) -> MemoryStep:
    if isinstance(step, ActionStep) and step.error:
        kind, text = step.error
        step.error = kind(text, agent.logger)
    return step
