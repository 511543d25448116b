"""Spans from the LangSmith client, in the mode that sends them only to OpenTelemetry."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langsmith import Client, tracing_context
from langsmith.anonymizer import create_anonymizer

from arena.adapter import Task
from frameworks.shared.otel import global_provider


@contextmanager
def tracing(task: Task) -> Iterator[None]:
    assert task.tracing
    settings: dict[str, Any] = {}
    if task.tracing.redact:
        settings = {"hide_inputs": True, "hide_outputs": True}
        if task.tuned:
            settings["anonymizer"] = create_anonymizer(
                lambda text, path: "[hidden]" if path == ["error"] else text
            )
    client = Client(tracing_mode="otel", otel_tracer_provider=global_provider(task), **settings)
    try:
        with tracing_context(enabled=True, client=client):
            yield
    finally:
        client.flush()
