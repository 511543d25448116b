"""What the endpoints hold for one trial, and the boundaries at which they can kill."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from arena.history.events import Ending, Killed, ModelRequest, ToolCall, ToolReturned
from arena.history.record import History
from arena.model.memory import MemoryModel
from arena.model.scripted import ScriptedModel
from arena.server.http import HttpRequest, Response
from arena.server.witness import Witness
from arena.spec.items import Boundary, Item, Kill
from arena.tools.approver import Approver
from arena.tools.toolbox import Toolbox

RENDEZVOUS_SECONDS = 4
"""How long a held call waits for another that a serial framework will never make."""


class Supervisor(Protocol):
    """The trial's processes."""

    def freeze(self) -> None: ...

    def seconds_starved(self) -> float: ...


class ModelService(Protocol):
    async def serve(
        self, stage: "Stage", asked: ModelRequest, request: HttpRequest, response: Response
    ) -> None:
        """Answer one recorded request, and record the reply."""


class Stage:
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
        self.racers = 0
        """Processes that were given one decision and have neither called a tool nor ended."""
        self.interrupted: asyncio.Future[tuple[Ending, str]] = asyncio.Future()
        """Done while no leg is in progress, so that a dead leg's late requests are dropped."""
        self.interrupt("killed", "")

    def begin(self, processes: int = 1) -> None:
        self.interrupted = asyncio.Future()
        self.budget = self.item.limits.model_calls * processes
        self.racers = processes if processes > 1 else 0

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
        """Kill here if the item says so; true if the leg is over.

        `deliver` is called once the process is stopped, so that it has the bytes and no time to
        act on them. That is the worst case of the window; the best is the next boundary.
        """
        kill = self.kills[0] if self.kills else None
        if kill is None or kill.at != at or kill.tool != tool or kill.step not in (None, self.step):
            return False
        if kill.after and not await self.wait(RENDEZVOUS_SECONDS, lambda: self._returned(kill)):
            return True
        if not await self.wait(kill.hold):
            return True
        self._supervisor.freeze()
        if deliver:
            deliver()
        self.kills.popleft()
        self.history.add(Killed(self.history.now(), at, tool or f"step {self.step}"))
        self.interrupt("killed", "")
        return True

    async def meet_rival(self) -> None:
        """In a race, hold a tool call until the other process has made its move too."""
        if self.racers:
            self.racers -= 1
            await self.wait(RENDEZVOUS_SECONDS, lambda: self.racers <= 0)
            self.racers = 0

    def _returned(self, kill: Kill) -> bool:
        numbers = {call.number for call in self.history.of(ToolCall) if call.name == kill.after}
        return any(event.number in numbers for event in self.history.of(ToolReturned))
