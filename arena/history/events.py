"""What the endpoints and the supervisor saw. `ms` is the time since the trial began."""

from dataclasses import dataclass
from typing import Any, Literal

from arena.features.served.readings import HttpReply
from arena.features.tracing.otlp import Span
from arena.wire.conversation import Call, Reasoning, Usage

Cause = Literal["start", "decision", "race", "repeat", "kill", "message"]
Ending = Literal[
    "answer", "paused", "error", "unsupported", "killed", "crashed", "stalled", "runaway", "broken"
]


@dataclass(frozen=True, slots=True)
class LegStarted:
    ms: float
    leg: int
    cause: Cause
    """`repeat` delivers a decision again; `race` is one of two deliveries at once."""
    process: int = 1
    """Counts the trial's processes, from 1."""
    message: str | None = None
    warm: bool = True
    """False if this was the first leg that its process ran."""


@dataclass(frozen=True, slots=True)
class LegEnded:
    ms: float
    leg: int
    how: Ending
    """`error` is the framework's own; `broken` is the harness's, the adapter's or the machine's."""
    answer: Any = None
    detail: str = ""
    log: str = ""
    """The traceback, or the end of what the process printed."""
    claimed: dict[str, Any] | None = None
    """The framework's own figures for tokens."""
    state_bytes: int = 0
    resident_bytes: int | None = None
    """The memory of the leg's process, for an item with `reruns`."""


@dataclass(frozen=True, slots=True)
class ConversationBegan:
    """What follows, up to the next of these, is one of the item's `conversations`."""

    ms: float
    number: int
    user: str
    session: str
    action: str
    message: str = ""


@dataclass(frozen=True, slots=True)
class Embedded:
    """A request for embeddings, on an item with `conversations`."""

    ms: float
    texts: int


@dataclass(frozen=True, slots=True)
class ModelRequest:
    ms: float
    number: int
    wire: str
    body: str
    """The bytes that arrived, decoded as UTF-8 with surrogate escapes."""
    size: int


@dataclass(frozen=True, slots=True)
class ModelReply:
    ms: float
    number: int
    status: int
    body: str = ""
    streamed: bool = False
    id: str = ""
    script: str = "main"
    step: int | None = None
    """From 1. None where no step of the script was served."""
    faulty: bool = False
    rejected: str = ""
    """Why the request was refused as invalid."""
    text: str | None = None
    calls: tuple[Call, ...] = ()
    """The calls of the item's tools, under the item's names, however the reply spelt them."""
    finish: str = ""
    reasoning: Reasoning | None = None
    usage: Usage | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class ToolCall:
    ms: float
    number: int
    name: str
    arguments: Any
    call_id: str | None = None
    context: Any = None


@dataclass(frozen=True, slots=True)
class ToolRan:
    ms: float
    number: int
    result: str
    failed: bool = False
    effect: bool = False
    """The ledger: an effect was committed."""
    absorbed: bool = False
    """The idempotency key had been seen before, so the body did not run."""


@dataclass(frozen=True, slots=True)
class ToolReturned:
    """The result reached a running process."""

    ms: float
    number: int


@dataclass(frozen=True, slots=True)
class SpansExported:
    """One request to the trial's collector."""

    ms: float
    spans: tuple[Span, ...] = ()
    unreadable: str = ""
    """Why it could not be decoded."""


@dataclass(frozen=True, slots=True)
class ClientRequest:
    """The harness, as the client of a served agent, sent this."""

    ms: float
    number: int
    turn: int
    """From 1, which is the item's `input`. The request for a card has 0."""
    method: str
    path: str
    body: str = ""


@dataclass(frozen=True, slots=True)
class ServerReply:
    """Recorded when its last byte had arrived."""

    ms: float
    number: int
    reply: HttpReply


@dataclass(frozen=True, slots=True)
class Decided:
    ms: float
    id: str
    name: str
    shown: Any
    approve: bool | None
    """None if the call was shown and left undecided."""
    edited: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Killed:
    ms: float
    at: str
    subject: str = ""


@dataclass(frozen=True, slots=True)
class Held:
    """In a race, the first process is kept waiting here while the second gets the decision."""

    ms: float
    at: str
    subject: str = ""


@dataclass(frozen=True, slots=True)
class Released:
    ms: float
    rival_ended: bool
    """False if the second process was waiting, as for a lock."""


@dataclass(frozen=True, slots=True)
class PlainTaskTried:
    """After a stop that the item accepts, the subject was given the same task with no fault."""

    ms: float
    failure: str = ""
    doubt: str = ""
    """Why that could not be judged."""


@dataclass(frozen=True, slots=True)
class Blocked:
    """The worker's guard refused a connection."""

    ms: float
    address: str


Sight = Literal["tool", "connection", "file", "quiet", "busy", "overdue"]
Place = Literal["agent", "agent_child", "service", "service_child"]


@dataclass(frozen=True, slots=True)
class Witnessed:
    """What the harness saw around a `sandbox` item. The last three sights follow a loop."""

    ms: float
    what: Sight
    place: Place | None = None
    """The process that did it, where that can be told."""


@dataclass(frozen=True, slots=True)
class FirstText:
    ms: float


@dataclass(frozen=True, slots=True)
class ToolState:
    """What the handlers' `state` held at the end."""

    ms: float
    state: Any


Event = (
    LegStarted
    | LegEnded
    | ConversationBegan
    | Embedded
    | ModelRequest
    | ModelReply
    | ToolCall
    | ToolRan
    | ToolReturned
    | SpansExported
    | ClientRequest
    | ServerReply
    | Decided
    | Killed
    | Held
    | Released
    | PlainTaskTried
    | Blocked
    | Witnessed
    | FirstText
    | ToolState
)
