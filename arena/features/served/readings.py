"""What the protocols that serve an agent share: a reply, and what a client makes of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from arena.wire import sse
from arena.wire.payload import Json, dump, load

EVENT_STREAM = "text/event-stream"


class Flaw(Exception):
    """A reply breaks the protocol, so that a client can read no further."""


@dataclass(frozen=True, slots=True)
class HttpReply:
    status: int
    """0 if no head arrived."""
    content_type: str = ""
    body: str = ""
    """The bytes that arrived, decoded as UTF-8 with surrogate escapes."""
    whole: bool = True
    """False if the connection ended before the body did."""

    @property
    def streamed(self) -> bool:
        return self.content_type.lower().startswith(EVENT_STREAM)

    def frames(self) -> list[str]:
        """The data of each event, or else the one body."""
        if not self.streamed:
            return [self.body]
        return [event.data for event in sse.parse(self.body.encode(errors="surrogateescape"))]

    def refusal(self) -> str:
        return f"HTTP {self.status}: {excerpt(self.body)}" if self.status else "no HTTP reply"


@dataclass(slots=True)
class Reading:
    """The outcome of one message, as its client sees it."""

    state: Literal["working", "waiting", "completed", "failed", "flawed"] = "working"
    """`failed` was reported as the protocol provides. `waiting` is for the user's input."""
    detail: str = ""
    """What the client is left with, unless the state is `completed`."""
    places: dict[str, str] = field(default_factory=dict)
    """The agent's text in each place where the protocol lets it stand, the usual one first."""
    disorder: str = ""
    """A rule on order that was broken, though a client can read on."""

    @property
    def answer(self) -> str:
        return next(filter(None, self.places.values()), "")


def json_object(text: str, what: str) -> Json:
    try:
        value = load(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise Flaw(f"{what} is not a JSON object: {excerpt(text)}")
    return value


def lacking(value: Any, what: str, **kinds: type) -> list[str]:
    """A sentence for each required member that `value` lacks, or has with another type."""
    if not isinstance(value, dict):
        return [f"{what} is not an object"]
    return [
        f"{what} has no {name}" if value.get(name) is None else f"{what} has a malformed {name}"
        for name, kind in kinds.items()
        if not isinstance(value.get(name), kind)
    ]


def require(value: Any, what: str, **kinds: type) -> Json:
    if problems := lacking(value, what, **kinds):
        raise Flaw(problems[0])
    return dict(value)


def excerpt(value: Any, limit: int = 300) -> str:
    text = value if isinstance(value, str) else dump(value).decode()
    return text if len(text) <= limit else text[: limit - 3] + "..."
