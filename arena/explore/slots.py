"""Keeps the cores busy, though many trials spend most of their time held by the harness."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator

_MOST_IDLE_FOR_EACH = 12


class Slots:
    """A trial takes no slot for as long as it is expected to be idle."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._busy, self._idle = jobs, 0, 0
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._others: deque[asyncio.Future[None]] = deque()

    @contextlib.asynccontextmanager
    async def taken(self, idle_seconds: float, urgent: bool) -> AsyncIterator[None]:
        """The steps of a shrink are urgent, since each waits for the last."""
        turn = asyncio.Future[None]()
        (self._urgent if urgent else self._others).append(turn)
        self._admit()
        await turn
        resting = self._jobs > 1

        def wake() -> None:
            nonlocal resting
            if resting:
                resting = False
                self._shift(busy=1, idle=-1)

        timer = asyncio.get_running_loop().call_later(idle_seconds, wake)
        if resting:
            self._shift(busy=-1, idle=1)
        try:
            yield
        finally:
            timer.cancel()
            wake()
            self._shift(busy=-1, idle=0)

    def _shift(self, busy: int, idle: int) -> None:
        self._busy, self._idle = self._busy + busy, self._idle + idle
        self._admit()

    def _admit(self) -> None:
        while self._busy < self._jobs and self._idle < self._jobs * _MOST_IDLE_FOR_EACH:
            if not (queue := self._urgent or self._others):
                return
            if not (turn := queue.popleft()).cancelled():
                self._busy += 1
                turn.set_result(None)
