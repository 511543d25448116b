"""Where an item's spans go."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tracing:
    """The task has a process of its own, which may set a global provider and flush as it exits."""

    endpoint: str
    """The whole URL for OTLP over HTTP, in protobuf or JSON."""
    redact: bool = False
    """Use the framework's switch for keeping prompts, arguments and results out of spans."""
