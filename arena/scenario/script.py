"""What the scripted model says, step by step."""

from dataclasses import dataclass, field
from typing import Any, Literal

from arena.scenario.arguments import parse_arguments

MAIN = "main"
SIDE = "side request"
"""The script of a reply to a request that a framework made for itself, and not for the task."""


@dataclass(frozen=True, slots=True)
class ScriptedCall:
    name: str
    arguments: dict[str, Any] | None = None
    raw_arguments: str | None = None
    id: str | None = None

    @property
    def parsed(self) -> dict[str, Any] | None:
        """Its arguments, or None if they are not a JSON object."""
        raw = self.raw_arguments
        return (self.arguments or {}) if raw is None else parse_arguments(raw)


@dataclass(frozen=True, slots=True)
class Condition:
    """A step is skipped unless everything given here holds of the request."""

    seen: str | None = None
    """The name of a random value that stands in it."""
    unseen: str | None = None
    contains: str | None = None
    lacks: str | None = None
    model: Literal["primary", "fallback"] | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """As an arena writes it. What the provider does with it is compiled out, as a `Fault`."""

    text: str | None = None
    calls: tuple[ScriptedCall, ...] = ()
    finish_reason: Literal["stop", "tool_calls", "length", "content_filter"] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    """Sent with a signature drawn for the trial."""
    cached_tokens: int = 0
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None
    """With `status`: sent as written, in place of the provider's error."""
    code: str | None = None
    """With `status`: the provider's error code, such as `context_length_exceeded`."""
    times: int = 1
    """How often a faulty step is served. The last step of a script is never used up."""
    seconds: float = 0
    """A wait before the reply."""
    chunk_seconds: float = 0
    """A wait between the writes of a stream."""
    cut: Literal["clean", "drop"] | None = None
    """Send only the first half of the reply, then end the body or drop the connection."""
    quirks: tuple[str, ...] = ()
    when: Condition | None = None
    turn: int | None = None
    """The user turn that it answers, from 0. By default the turn moves on after each answer."""
    faulty: bool | None = None
    """Spent once served. By default, inferred from what the step holds."""
    label: int = 0
    """Its number in the script as written. It keeps that when other steps come or go."""

    @property
    def called(self) -> set[str]:
        return {call.name for call in self.calls}


Scripts = dict[str, tuple[Step, ...]]
"""The steps under `main`, and those of any other task or role under its name."""
