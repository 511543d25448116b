"""An item whose spans are collected."""

from dataclasses import dataclass

CHECKS = ("tool_spans", "one_trace", "span_content", "not_in_spans")
"""They have nothing to judge unless the item has `tracing`."""


@dataclass(frozen=True, slots=True)
class TracingSpec:
    redact: bool = False
    """Ask the framework to keep content out of its spans."""
