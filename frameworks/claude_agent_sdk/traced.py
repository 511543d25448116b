"""Spans from the CLI, which exports them itself. Its metrics and logs stay off."""

from arena.adapter.facilities import Tracing


def exporter(tracing: Tracing) -> dict[str, str]:
    return {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": tracing.endpoint,
        "CLAUDE_CODE_OTEL_SHUTDOWN_TIMEOUT_MS": "10000",
    }
