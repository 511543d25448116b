"""What the endpoints and the supervisor saw. `ms` is the time since the trial began."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, dataclass_transform

from arena.wire.conversation import Call, Reasoning, Usage

if TYPE_CHECKING:
    from arena.history.record import History

Cause = Literal["start", "decision", "race", "repeat", "kill", "message", "step"]
Ending = Literal[
    "answer", "paused", "error", "unsupported", "killed", "crashed", "stalled", "runaway", "broken"
]


KINDS: dict[str, type["Event"]] = {}
"""By the name under which each is stored. A feature's events.py adds its own."""


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Event:
    """A subclass is a frozen dataclass. Stored runs hold its name, so that never changes."""

    kind: ClassVar[str]

    ms: float

    def __init_subclass__(cls) -> None:
        cls.kind = re.sub(r"\B([A-Z])", r"_\1", cls.__name__).lower()
        KINDS[cls.kind] = dataclass(frozen=True)(cls)

    def amended(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, in a tenth of the time."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def told(self, history: "History") -> Iterable[tuple[str, str]]:
        """For a feature's event: its lines in a timeline, each with who acted."""
        return ()


class LegStarted(Event):
    leg: int
    cause: Cause
    """`repeat` delivers a decision again; `race` is one of two deliveries at once."""
    process: int = 1
    """Counts the trial's processes, from 1."""
    message: str | None = None
    warm: bool = True
    """False if this was the first leg that its process ran."""
    command: str = ""
    """An application's, with its secrets masked."""


class LegEnded(Event):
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


class ModelRequest(Event):
    number: int
    wire: str
    body: str
    """The bytes that arrived, decoded as UTF-8 with surrogate escapes."""
    size: int
    path: str = ""
    """Only on a wire whose path names the model."""


class ModelReply(Event):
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


class ToolCall(Event):
    number: int
    name: str
    arguments: Any
    call_id: str | None = None
    context: Any = None
    effect: int | None = None
    """In a replay, the recorded effect that it is. `call_id` is then its idempotency key."""


class ToolRan(Event):
    number: int
    result: str
    failed: bool = False
    effect: bool = False
    """The ledger: an effect was committed."""
    absorbed: bool = False
    """The idempotency key had been seen before, so the body did not run."""


class ToolReturned(Event):
    """The result reached a running process."""

    number: int


class ServiceFailed(Event):
    """In a replay, the call fails before it is committed, or its reply is lost after that."""

    number: int
    effect: int
    at: str


class StaleAnswer(Event):
    """A read got the answer that was recorded before an effect which has since been committed."""

    number: int
    effect: int


class ToldOtherwise(Event):
    """The request told the model something else of a call than the recorded one did."""

    number: int


class Decided(Event):
    id: str
    name: str
    shown: Any
    approve: bool | None
    """None if the call was shown and left undecided."""
    edited: dict[str, Any] | None = None


class Killed(Event):
    at: str
    subject: str = ""


class Cancelled(Event):
    """The user stopped the run. The endpoints stay open a while after its leg has ended."""

    at: str
    subject: str = ""


class Deployed(Event):
    """Every later leg runs in a new process, of the new release and the changed application."""

    changes: str


class Held(Event):
    """In a race, the first process is kept waiting here while the second gets the decision."""

    at: str
    subject: str = ""


class Released(Event):
    rival_ended: bool
    """False if the second process was waiting, as for a lock."""


class PlainTaskTried(Event):
    """After a stop that the item accepts, the subject was given the same task with no fault."""

    failure: str = ""
    doubt: str = ""
    """Why that could not be judged."""


class Blocked(Event):
    """The worker's guard refused a connection."""

    address: str


class FirstText(Event):
    """The subject said that it had streamed text to its caller."""


class ToolState(Event):
    """What the handlers' `state` held at the end."""

    state: Any
