"""The neutral conversation that every wire decodes to and encodes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Choice = Literal["auto", "none", "required"]
Finish = Literal["stop", "tool_calls", "length", "content_filter"]


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str
    """JSON text as written, which need not parse."""


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    signature: str
    """The opaque part that must come back intact: a thinking signature or encrypted content."""
    id: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. `developer` counts as `system`; each tool result is a message of its own."""

    role: Role
    text: str = ""
    """Text parts, joined with newlines."""
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    is_error: bool = False
    reasoning: tuple[Reasoning, ...] = ()
    carried: bool = field(default=True, compare=False)
    """False for Responses `instructions`, which `previous_response_id` does not carry over."""


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    description: str
    parameters: dict[str, Any]
    strict: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    """The whole conversation: system text first, and what `previous_response_id` stands for."""
    tools: tuple[OfferedTool, ...] = ()
    tool_choice: Choice = "auto"
    forced_tool: str | None = None
    parallel_calls: bool = True
    response_schema: dict[str, Any] | None = None
    json_mode: bool = False
    stream: bool = False
    stream_usage: bool = False
    temperature: float | None = None
    cache_markers: int = 0
    parameters: dict[str, Any] = field(default_factory=dict)
    """Every top-level field but the conversation and the tools, as sent."""


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    """All input tokens; `cached_tokens` is a part of it, whatever the wire's own habit."""
    completion_tokens: int = 0
    """All output tokens; `reasoning_tokens` is a part of it."""
    cached_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    id: str
    """Letters and digits; each wire adds its own prefix."""
    text: str | None = None
    calls: tuple[Call, ...] = ()
    finish: Finish = "stop"
    refusal: str | None = None
    reasoning: Reasoning | None = None
    usage: Usage | None = None
    quirks: tuple[str, ...] = ()
    """Named oddities of encoding, from the codec's `quirks`."""


class Rejected(Exception):
    """A request that the provider would refuse."""

    def __init__(
        self, message: str, param: str | None = None, code: str | None = None, status: int = 400
    ) -> None:
        super().__init__(message)
        self.message, self.param, self.code, self.status = message, param, code, status


Stored = Mapping[str, Sequence[Message]]
"""Conversations by `Reply.id`, each ending in that reply, for `previous_response_id`."""
