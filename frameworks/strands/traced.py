"""Spans from Strands' own tracer."""

import os
from functools import cache

from strands.telemetry import StrandsTelemetry

from arena.adapter import Tracing


@cache  # A process has one provider, whatever the number of legs.
def export(tracing: Tracing) -> None:
    if tracing.redact:
        # The list of attributes that stay unredacted, left empty.
        os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_unredacted_attributes="
    StrandsTelemetry().setup_otlp_exporter(endpoint=tracing.endpoint)
