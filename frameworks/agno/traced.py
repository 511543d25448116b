"""Spans from OpenInference's instrumentor, as Agno's own tracing sets it up."""

from openinference.instrumentation import TraceConfig
from openinference.instrumentation.agno import AgnoInstrumentor

from arena.adapter import Task
from frameworks.shared.otel import global_provider


def instrument(task: Task) -> None:
    """A second call in the same process changes nothing."""
    assert task.tracing
    config = TraceConfig(hide_inputs=True, hide_outputs=True) if task.tracing.redact else None
    instrumentor = AgnoInstrumentor()  # type: ignore[no-untyped-call]
    instrumentor.instrument(tracer_provider=global_provider(task), config=config)
