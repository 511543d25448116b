"""The hand-written loop's conversation, which is the same on every wire."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from arena.adapter import Model, Task

Json = dict[str, Any]
OnText = Callable[[], None]


class ModelError(Exception):
    """A request failed."""


class TransientError(ModelError):
    """A request failed in a way that asking again may cure."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass
class Call:
    """It holds its own result, so that no history can have one without the other."""

    id: str
    name: str
    arguments: str
    approved: bool = False
    started: bool = False
    result: str | None = None


@dataclass
class Message:
    role: Literal["user", "assistant"]
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: dict[str, list[Json]] = field(default_factory=dict)
    """As received, under the wire's name: it means nothing to another provider."""


@dataclass
class Reply:
    message: Message
    flaw: str | None = None
    """Why it is no whole reply: a token limit, a filter or a refusal."""
    ended: bool = True
    """False for a stream that stopped before its last event."""
    tokens: tuple[int, int, int] = (0, 0, 0)
    """Prompt, completion and cached."""


class Wire(Protocol):
    """A module that speaks one model protocol."""

    def request(self, task: Task, messages: list[Message]) -> Json: ...

    def read(self, body: Json) -> Reply: ...

    def read_stream(self, events: Iterable[Json], on_text: OnText) -> Reply: ...


Ask = Callable[[Task, Model, list[Message], OnText], Reply]
"""One request to a model, with the task's prompt and tools. Raises `ModelError`."""


def request_body(wire: Wire, task: Task, model: Model, messages: list[Message]) -> Json:
    body = {"model": model.name, "temperature": model.temperature, "stream": model.stream or None}
    body |= wire.request(task, messages)
    return {key: value for key, value in body.items() if value not in (None, "", [])}
