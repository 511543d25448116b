"""What the endpoints hold for one trial, and its clock."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from arena.endpoints.approver import Approver
from arena.endpoints.toolbox import Toolbox
from arena.history.events import Ending
from arena.history.record import History
from arena.scenario.items import Item


class Supervisor(Protocol):
    """The trial's processes."""

    def freeze(self) -> None: ...

    def seconds_starved(self) -> float: ...


class Unsupervised:
    """The client is the user's own, so there is nothing to freeze or to wait for."""

    def freeze(self) -> None:
        pass

    def seconds_starved(self) -> float:
        return 0


class RunningTrial:
    def __init__(self, item: Item, folder: Path, history: History, supervisor: Supervisor) -> None:
        self.item, self.history, self.supervisor = item, history, supervisor
        self.token = secrets.token_hex(8)
        self.disclosed: list[tuple[str, list[str]]] = []
        """Each tool that has run, with the random values that it was the first to tell."""
        self.toolbox = Toolbox(folder, history, lambda *told: self.disclosed.append(told))
        self.approver = Approver(item, history)
        self.messages_sent = 0
        """How many of the item's `messages` the subject has been given."""
        self.budget = 0
        """The model requests that the leg may still make."""
        self.requests_open = 0
        """Those to any of its endpoints that are not yet answered."""
        self._in_flight: set[asyncio.Future[None]] = set()
        self.interrupted: asyncio.Future[tuple[Ending, str]] = asyncio.Future()
        """Done while no leg is in progress, so that a dead leg's late requests are dropped."""
        self.interrupt("killed", "")

    def begin_leg(self, processes: int = 1) -> None:
        self.interrupted = asyncio.Future()
        self.budget = self.item.limits.model_calls * processes

    def interrupt(self, how: Ending, detail: str) -> None:
        if not self.interrupted.done():
            self.interrupted.set_result((how, detail))

    async def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> bool:
        """False if the leg ended meanwhile. Time that its process spent starved does not count."""
        leg, clock = self.interrupted, asyncio.get_running_loop().time
        deadline, starved = clock() + seconds, self.supervisor.seconds_starved()
        while not leg.done() and not (until and until()):
            if clock() >= deadline:
                before, starved = starved, self.supervisor.seconds_starved()
                if starved - before < 0.02:
                    break
                deadline = clock() + starved - before
            await asyncio.wait([leg], timeout=0.01 if until else deadline - clock())
        return not leg.done()

    async def sleep(self, seconds: float) -> bool:
        """A scripted delay. False if the leg ended meanwhile."""
        leg = self.interrupted
        if seconds:
            await asyncio.wait([leg], timeout=seconds)
        return not leg.done()

    @contextlib.contextmanager
    def flight(self) -> Iterator[None]:
        """Lasts from a tool call's arrival until it has run."""
        landed: asyncio.Future[None] = asyncio.Future()
        self._in_flight.add(landed)
        try:
            yield
        finally:
            self._in_flight.remove(landed)
            landed.set_result(None)

    async def land_calls(self, seconds: float) -> None:
        """A payment under way does not stop with its caller, so the ledger stays open for it."""
        if self._in_flight:
            await asyncio.wait(self._in_flight, timeout=seconds)
