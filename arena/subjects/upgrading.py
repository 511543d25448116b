"""Two releases of one framework: the earlier runs a trial until its deploy."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from arena.scenario.items import Arena, Item
from arena.subjects.subject import Subject, TrialProcesses, WorkerKind


class UpgradingSubject:
    def __init__(self, earlier: Subject, tested: Subject) -> None:
        self.earlier, self._tested = earlier, tested
        self.entry, self.say = tested.entry, tested.say

    def expect(self, kind: WorkerKind) -> None:
        self.earlier.expect(kind)
        self._tested.expect(kind)

    async def install(self, kind: WorkerKind) -> None:
        await self.earlier.install(kind)
        await self._tested.install(kind)

    async def preload(self, kind: WorkerKind) -> None:
        await self.earlier.preload(kind)

    @contextlib.asynccontextmanager
    async def processes(
        self, arena: Arena, item: Item, kind: WorkerKind, alone: bool = False
    ) -> AsyncIterator[TrialProcesses]:
        async with self._tested.processes(arena, item, kind, alone) as tested:
            if item.schedule.deploy is None:
                yield tested
                return
            earlier = self.earlier.processes(arena, item, kind, alone)
            async with earlier as first, _Handover(first, tested) as own:
                yield own
                await own.retire()

    async def facts(self) -> dict[str, Any]:
        return await self._tested.facts()

    async def close(self) -> None:
        await asyncio.gather(self.earlier.close(), self._tested.close())


class _Handover(TrialProcesses):
    def __init__(self, first: TrialProcesses, rest: TrialProcesses) -> None:
        super().__init__(first.start_worker)
        self._rest = rest

    async def deploy(self) -> None:
        await super().deploy()
        self.start_worker = self._rest.start_worker
