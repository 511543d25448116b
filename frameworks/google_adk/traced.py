"""Spans from ADK's own instrumentation, which is set up by variables."""

import os
from typing import Any

from google.adk.telemetry.setup import maybe_set_otel_providers

from arena.adapter import Task


def trace(task: Task) -> dict[str, Any]:
    """Sets the provider, unless one is set, and returns an agent's options."""
    assert task.tracing
    os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = task.tracing.endpoint
    if task.tracing.redact:
        os.environ["ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"] = "false"
    maybe_set_otel_providers()
    return {"on_tool_error_callback": report_error} if "error-callback" in task.settings else {}


def report_error(error: Exception, **_: Any) -> dict[str, str]:
    return {"error": str(error)}
