"""Spans from the Instrumentation capability."""

from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.capabilities import Instrumentation

from arena.adapter import Answer, Task
from frameworks.shared.otel import global_provider

from . import adapter


async def run(task: Task) -> Answer:
    assert task.tracing
    global_provider(task)
    options = adapter.agent_options(task)
    options["capabilities"].append(
        Instrumentation(InstrumentationSettings(include_content=False))
        if task.tracing.redact
        else Instrumentation()
    )
    return await adapter.run(Agent(**options), task)
