"""Plays a schedule's cancel. The subject listens for it by a request that is left open."""

import asyncio
from typing import Any

from arena.endpoints.http import Response
from arena.endpoints.running_trial import RunningTrial
from arena.history.events import Cancelled
from arena.scenario.script import MAIN

SETTLE_SECONDS = 0.25
"""For whatever was set going before the cancel, such as a parallel call, to arrive before it."""
LISTENER_SECONDS = 2
WATCH_SECONDS = 0.5
"""How long a run that has said that it stopped is given to show that it has not."""


class Canceller:
    def __init__(self, trial: RunningTrial) -> None:
        self._trial, self._cancel = trial, trial.item.schedule.cancel
        self.callers_listen = False
        """The tools are called by the process that listens, so a result can bring the cancel."""
        self.rides_on: int | None = None
        """The number of the call whose result brings the cancel."""
        self.begin_leg()

    def begin_leg(self) -> None:
        self._said: asyncio.Future[None] | None = None
        self._fired = self._reported = False

    async def listen(self, response: Response) -> None:
        said = self._said = self._said or asyncio.Future()
        either: list[asyncio.Future[Any]] = [said, self._trial.interrupted]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        response.json({"cancel": said.done()})

    def due(self, at: str, place: tuple[str, int | None], tool: str | None = None) -> bool:
        cancel = self._cancel
        if cancel is None or (cancel.at, cancel.tool) != (at, tool):
            return False
        return cancel.step is None or place == (MAIN, cancel.step)

    async def fire(self, call: int | None = None) -> None:
        """Returns once the boundary may be passed."""
        trial, cancel, self._cancel = self._trial, self._cancel, None
        assert cancel
        await trial.wait(SETTLE_SECONDS)
        if not await trial.wait(LISTENER_SECONDS, lambda: self._said is not None):
            return None
        if self._said is None and trial.history.agent:
            return trial.interrupt("unsupported", "cancellation: it never posted to `cancel_url`")
        if self._said is None:
            return trial.interrupt("broken", "the adapter never called `task.on_cancel`")
        self._fired = True
        subject = cancel.tool or f"step {cancel.step}"
        trial.history.add(Cancelled(trial.history.now(), cancel.at, subject))
        if cancel.at == "result" and self.callers_listen:
            self.rides_on = call
        else:
            self._said.set_result(None)
            await trial.wait(cancel.hold, lambda: self._reported)
        return None

    async def watch(self) -> None:
        """Once the leg has reported. What was held goes on, and the endpoints stay open."""
        self._reported = True
        if self._fired:
            await self._trial.wait(WATCH_SECONDS)
