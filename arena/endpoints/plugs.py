"""What the endpoints ask of a model, and of a feature. Those are written in later rooms."""

from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple, Protocol

from arena.endpoints.http import HttpRequest, Response
from arena.history.events import ModelReply, ModelRequest
from arena.scenario.script import MAIN, Condition


class Position(NamedTuple):
    """Where a request stands among the labels of the item's steps."""

    script: str = MAIN
    turn: int = 0
    after: int = 0
    """The last step that the request shows to be done."""
    step: int | None = None
    """The step that is due, if the script has one."""
    spent: bool = False
    """That step has been served as often as it should be, and is due for want of another."""
    holds: Callable[[Condition], bool] = lambda when: False
    recorded: bool = False
    """The step has a sound reply of its own, which follows once its faults are used up."""


class Outgoing(NamedTuple):
    """A whole reply with the status 200, not yet sent or recorded."""

    event: ModelReply
    parts: list[bytes]
    """The body, as the writes of a stream or in one piece."""
    headers: Mapping[str, str] = MappingProxyType({})
    pause: float = 0
    """Seconds to keep between the writes."""


class Pending(NamedTuple):
    """A request that a model has read. If the provider is to refuse it, nothing more is called."""

    position: Position
    take: Callable[[], int | None]
    """Settles on answering it, and gives the label of the step that will."""
    answer: Callable[[Response, bool], Awaitable[Outgoing | None]]
    """Gives the reply, or sends and records one itself. It must give it if told to hold it back,
    unless the reply is a failure already."""


class Model(Protocol):
    """One trial's model. It knows nothing of kills or faults."""

    def read(self, asked: ModelRequest, request: HttpRequest) -> Pending:
        """Raises `Rejected` where a provider would refuse the request."""


class Watcher:
    """A feature's part in one trial's endpoints."""

    async def route(self, path: str, request: HttpRequest, response: Response) -> bool:
        """Whether it has answered this. It is asked first, and between legs too."""
        return False

    async def before_request(self) -> None:
        """The model is not asked until this returns."""

    def replied(self, reply: ModelReply) -> None:
        pass

    def tool_called(self, response: Response) -> None:
        """With the connection that the call came over."""
