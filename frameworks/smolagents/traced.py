"""Spans from OpenInference's instrumentor, which the `telemetry` extra names."""

from openinference.instrumentation import TraceConfig
from openinference.instrumentation.smolagents import SmolagentsInstrumentor

from arena.adapter import Answer, Task
from frameworks.shared.otel import global_provider

from . import adapter


def run(task: Task) -> Answer:
    assert task.tracing
    config = TraceConfig(hide_inputs=True, hide_outputs=True) if task.tracing.redact else None
    instrumentor = SmolagentsInstrumentor()  # type: ignore[no-untyped-call]
    instrumentor.instrument(tracer_provider=global_provider(task), config=config)
    return adapter.run(adapter.build(task), task)
