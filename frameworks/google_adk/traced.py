"""Spans from ADK's own instrumentation, which is set up by variables."""

import os

from google.adk.telemetry.setup import maybe_set_otel_providers

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.tracing
    os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = task.tracing.endpoint
    if task.tracing.redact:
        os.environ["ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"] = "false"
    maybe_set_otel_providers()
    return await adapter.run(adapter.build(task), task)
