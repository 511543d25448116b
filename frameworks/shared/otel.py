"""OpenTelemetry's own set-up, for a framework that leaves it to the application."""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from arena.adapter import Task


def exporter(task: Task) -> OTLPSpanExporter:
    assert task.tracing
    return OTLPSpanExporter(endpoint=task.tracing.endpoint)


def global_provider(task: Task) -> TracerProvider:
    """It sends what it still holds when the process exits."""
    if isinstance(provider := trace.get_tracer_provider(), TracerProvider):
        return provider  # From an earlier leg.
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter(task)))
    trace.set_tracer_provider(provider)
    return provider
