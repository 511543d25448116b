"""Spans from Strands' own tracer."""

import os

from strands.telemetry import StrandsTelemetry

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.tracing
    if task.tracing.redact:
        # The list of attributes that stay unredacted, left empty.
        os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_unredacted_attributes="
    StrandsTelemetry().setup_otlp_exporter(endpoint=task.tracing.endpoint)
    return await adapter.run(adapter.build(task), task)
