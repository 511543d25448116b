"""Spans from OpenInference's instrumentor, which the `telemetry` extra names."""

from openinference.instrumentation import TraceConfig
from openinference.instrumentation.smolagents import SmolagentsInstrumentor

from arena.adapter import Task
from frameworks.shared.otel import global_provider


def instrument(task: Task) -> None:
    assert task.tracing
    config = TraceConfig(hide_inputs=True, hide_outputs=True) if task.tracing.redact else None
    instrumentor = SmolagentsInstrumentor()  # type: ignore[no-untyped-call]
    if not instrumentor.is_instrumented_by_opentelemetry:
        instrumentor.instrument(tracer_provider=global_provider(task), config=config)
