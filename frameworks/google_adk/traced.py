"""Spans from ADK's own instrumentation, which is set up by variables."""

import os
from typing import Any

from google.adk.runners import InMemoryRunner
from google.adk.telemetry.setup import maybe_set_otel_providers

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.tracing
    os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = task.tracing.endpoint
    if task.tracing.redact:
        os.environ["ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"] = "false"
    maybe_set_otel_providers()
    if not task.tuned:
        return await adapter.run(adapter.build(task), task)
    app = adapter.build_app(task, on_tool_error_callback=report_error)
    app.plugins = []
    return await adapter.run(InMemoryRunner(app=app), task)


def report_error(error: Exception, **_: Any) -> dict[str, str]:
    return {"error": str(error)}
