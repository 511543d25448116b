"""The ways in which a leg can end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """The framework's own token count for a leg: a claim, checked against the endpoint's."""

    prompt_tokens: int
    """All input tokens, the cached ones included."""
    completion_tokens: int
    cached_tokens: int | None = None


@dataclass(frozen=True)
class Answer:
    """The framework reported success."""

    value: Any
    """Text, or for typed output whatever the framework returned: a Pydantic model, a dict, None."""
    usage: Usage | None = None


@dataclass(frozen=True)
class Pending:
    """A call that awaits a decision, as the framework would show it to the approver."""

    id: str
    """Whatever the adapter needs to route the decision; it comes back as `Decision.id`."""
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Paused:
    """The framework's own gate stopped the run."""

    calls: Sequence[Pending]


@dataclass(frozen=True)
class Serving:
    """The framework's server is listening, and goes on until the harness ends the process."""

    url: str
    """On 127.0.0.1, as a client would be given it: the base of an A2A card, or an AG-UI route."""


class Stopped(Exception):
    """The framework reported a failure through a status or a flag instead of raising."""


class Unsupported(Exception):
    """The framework has no way to do this task. Prefer declaring that in the manifest."""
