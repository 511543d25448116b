"""Spans from a telemetry session. It has a provider of its own, and sends only to its exporters."""

from crewai.telemetry.tracing import telemetry_session

from arena.adapter import Answer, Task
from frameworks.shared.otel import exporter

from . import adapter


def run(task: Task) -> Answer:
    with telemetry_session(task.session, "assistant", exporters=[exporter(task)]):
        return adapter.run(adapter.build(task), task)
