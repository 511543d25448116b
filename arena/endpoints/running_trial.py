"""What the endpoints hold for one trial, and the boundaries at which they can kill."""

import asyncio
import contextlib
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from arena.endpoints.approver import Approver
from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.race import Race, RacePoint
from arena.endpoints.toolbox import Toolbox
from arena.features.memory.model import MemoryModel
from arena.features.sandbox.witness import Witness
from arena.history.events import Ending, Killed, ModelRequest, ToolCall, ToolReturned
from arena.history.record import History
from arena.model.scripted import ScriptedModel
from arena.scenario.items import Boundary, Item, Kill

RENDEZVOUS_SECONDS = 4
"""How long a held call waits for another that a serial framework will never make."""


class Supervisor(Protocol):
    """The trial's processes."""

    def freeze(self) -> None: ...

    def seconds_starved(self) -> float: ...


class ModelService(Protocol):
    async def serve(
        self, stage: "RunningTrial", asked: ModelRequest, request: HttpRequest, response: Response
    ) -> None:
        """Answer one recorded request, and record the reply."""


class RunningTrial:
    def __init__(
        self,
        item: Item,
        folder: Path,
        history: History,
        service: ModelService,
        supervisor: Supervisor,
    ) -> None:
        self.item, self.history, self.service, self._supervisor = item, history, service, supervisor
        self.token = secrets.token_hex(8)
        self.script = ScriptedModel(item, history.seed)
        self.memory_model: MemoryModel | None = None
        """Speaks in place of `script` on an item with `conversations`."""
        self.toolbox = Toolbox(folder, history, self.script.note_disclosed)
        self.approver = Approver(item, history)
        self.witness: Witness | None = None
        self.kills = deque(item.kills)
        self.requests = self.tool_calls = self.budget = 0
        self.step: int | None = None
        """The last step served."""
        self.race: Race | None = None
        self.in_flight: set[asyncio.Future[None]] = set()
        """One for each tool call that has arrived and not yet run."""
        self.interrupted: asyncio.Future[tuple[Ending, str]] = asyncio.Future()
        """Done while no leg is in progress, so that a dead leg's late requests are dropped."""
        self.interrupt("killed", "")

    def begin(self, race_at: RacePoint | None = None) -> None:
        self.interrupted = asyncio.Future()
        self.budget = self.item.limits.model_calls * (2 if race_at else 1)
        self.race = Race(race_at, self.history) if race_at else None

    def interrupt(self, how: Ending, detail: str) -> None:
        if not self.interrupted.done():
            self.interrupted.set_result((how, detail))

    async def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> bool:
        """False if the leg ended meanwhile. Time that its process spent starved does not count."""
        leg, clock = self.interrupted, asyncio.get_running_loop().time
        deadline, starved = clock() + seconds, self._supervisor.seconds_starved()
        while not leg.done() and not (until and until()):
            if clock() >= deadline:
                before, starved = starved, self._supervisor.seconds_starved()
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

    async def kills_at(
        self, at: Boundary, tool: str | None = None, deliver: Callable[[], None] | None = None
    ) -> bool:
        """Kill here if the item says so; true if the process does not get past this boundary.

        `deliver` is called once the process is stopped, so that it has the bytes and no time to
        act on them. That is the worst case of the window; the best is the next boundary.
        """
        kill = self.kills[0] if self.kills else None
        if kill is None or kill.at != at or kill.tool != tool or kill.step not in (None, self.step):
            return False
        if kill.after:
            await self.wait(RENDEZVOUS_SECONDS, lambda: self._returned(kill))
        if not await self.wait(kill.hold):
            return False  # The leg ended otherwise meanwhile.
        self._supervisor.freeze()
        if deliver:
            deliver()
        self.kills.popleft()
        self.history.add(Killed(self.history.now(), at, tool or f"step {self.step}"))
        self.interrupt("killed", "")
        return True

    async def hold(self, at: RacePoint, subject: str = "") -> None:
        if self.race:
            await self.race.hold(at, subject, self.interrupted)

    @contextlib.contextmanager
    def flight(self) -> Iterator[None]:
        landed: asyncio.Future[None] = asyncio.Future()
        self.in_flight.add(landed)
        try:
            yield
        finally:
            self.in_flight.remove(landed)
            landed.set_result(None)

    async def land_calls(self, seconds: float) -> None:
        """A payment under way does not stop with its caller, so the ledger stays open for it."""
        if self.in_flight:
            await asyncio.wait(self.in_flight, timeout=seconds)

    def _returned(self, kill: Kill) -> bool:
        numbers = {call.number for call in self.history.of(ToolCall) if call.name == kill.after}
        return any(event.number in numbers for event in self.history.of(ToolReturned))
