"""Spans from a telemetry session. It has a provider of its own, and sends only to its exporters."""

from contextlib import AbstractContextManager

from crewai.telemetry.tracing import telemetry_session

from arena.adapter import Task
from frameworks.shared.otel import exporter


def session(task: Task) -> AbstractContextManager[object]:
    return telemetry_session(task.session, "assistant", exporters=[exporter(task)])
