"""The OpenTelemetry spans of a run."""
