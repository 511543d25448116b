"""Agent Framework's spans go to the global provider."""

from frameworks.shared.otel import global_provider as export_spans

__all__ = ["export_spans"]
