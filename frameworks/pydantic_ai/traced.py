"""Spans from the Instrumentation capability."""

from pydantic_ai import InstrumentationSettings
from pydantic_ai.capabilities import Instrumentation

from arena.adapter import Task
from frameworks.shared.otel import global_provider


def instrumentation(task: Task) -> Instrumentation:
    assert task.tracing
    global_provider(task)
    return Instrumentation(InstrumentationSettings(include_content=not task.tracing.redact))
