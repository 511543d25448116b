"""One decision for two processes. The harness decides who gets where first."""

import asyncio
from typing import Any

from arena.history.events import Held, Released
from arena.history.record import History
from arena.scenario.schedule import RacePoint


class Race:
    def __init__(self, at: RacePoint, history: History) -> None:
        self._at, self._history = at, history
        self.reached: asyncio.Future[None] = asyncio.Future()
        self._released: asyncio.Future[None] = asyncio.Future()

    async def hold(self, at: RacePoint, subject: str, leg: asyncio.Future[Any]) -> None:
        """Only the first to come is held, and the second process has not started by then."""
        if at == self._at and not (self.reached.done() or self._released.done()):
            self._history.add(Held(self._history.now(), at, subject))
            self.reached.set_result(None)
            await asyncio.wait([self._released, leg], return_when=asyncio.FIRST_COMPLETED)

    def call_off(self) -> None:
        """The first process ended before it came to the point."""
        self._released.set_result(None)

    def release(self, rival_ended: bool) -> None:
        self._history.add(Released(self._history.now(), rival_ended))
        self._released.set_result(None)
