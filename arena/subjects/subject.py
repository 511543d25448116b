"""What is under test, as a run sees it: something that supplies the processes of each trial."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, Self

from arena.errors import HarnessError
from arena.host import processes
from arena.scenario.items import Arena, Item
from arena.subjects.entry import Entry
from arena.subjects.worker import Worker

StartWorker = Callable[[dict[str, str], bool, bool], Awaitable[Worker]]
"""Takes what `TrialProcesses.hire` does."""
Origin = Literal["usual", "fresh", "pooled"]
"""Where a trial's processes come from. As a rule, only its first may have served other trials.
With `fresh`, none has. With `pooled` any may have, and one that is retired is kept for other trials
and does not exit. That costs a third as much, and suits a search, which confirms what it finds."""


class WorkerKind(NamedTuple):
    """Workers that may stand in for one another."""

    modules: tuple[str, ...]
    profile: str
    wire: str
    origin: Origin = "usual"


@dataclass(frozen=True, slots=True)
class Harness:
    """What a subject is told of the run."""

    url: str
    port: int
    say: Callable[[str], None]
    cold: bool = False
    """Each process imports for itself, instead of being forked after the imports."""


class Subject(Protocol):
    """One entry for the length of a run. Trials use it side by side.

    It neither records nor judges, and raises `HarnessError` for what is not the entry's fault.
    How a task reaches a process, and how a leg's end is told, is up to the `Worker` that it gives.
    """

    entry: Entry
    say: Callable[[str], None]

    def expect(self, kind: WorkerKind) -> None:
        """Is told of each kind that the run needs, before anything is started."""

    async def install(self, kind: WorkerKind) -> None:
        """Installs ahead of need. Trials must work without it, and meet its failure again."""

    async def preload(self, kind: WorkerKind) -> None:
        """Imports ahead of need, on the same terms."""

    def processes(
        self, arena: Arena, item: Item, kind: WorkerKind, alone: bool = False
    ) -> AbstractAsyncContextManager["TrialProcesses"]:
        """Those of one trial. With `alone`, it shares no server with another.

        A worker may go on to another trial, but not if the block raises.
        """

    async def facts(self) -> dict[str, Any]:
        """What its trials have shown of it, under the keys of run.json. None means unknown."""

    async def close(self) -> None:
        """Ends every process that it started. It may be called at any time, and again."""


class TrialProcesses:
    """The processes of one trial. As a context manager, it kills them if the trial breaks off."""

    def __init__(self, start_worker: StartWorker) -> None:
        self.start_worker = start_worker
        self.workers: list[Worker] = []
        self.hired = 0
        self.shares_a_server = False
        """Whether playing the trial `alone` would part it from other trials."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for worker in self.workers if failure else ():
            worker.child.kill()

    def task_fields(self) -> dict[str, Any]:
        """What they add to each task."""
        return {}

    async def hire(
        self, variables: dict[str, str], fresh: bool = False, unrelated: bool = False
    ) -> Worker:
        """The trial's first process may have served others, unless `fresh`; each later one is new.

        `variables` lead to the trial's model. An `unrelated` process has another hash seed.
        """
        worker = await self.start_worker(variables, fresh or self.hired > 0, unrelated)
        self.workers.append(worker)
        self.hired += 1
        return worker

    async def retire(self) -> None:
        workers, self.workers = self.workers, []
        await asyncio.gather(*(worker.retire() for worker in workers))

    async def deploy(self) -> None:
        """Every process from now on is a new one, of the version under test."""
        await self.retire()

    async def see_out(self, seconds: float) -> None:
        """Retires them, where what they send as they exit is evidence."""
        for worker in self.workers:
            if not await worker.child.exits_within(seconds):
                raise HarnessError(f"the worker had not exited {seconds:g} s after its last leg")
        await self.retire()

    async def kill(self, planned: bool) -> None:
        """`planned` is a kill that the item asks for, rather than the end of a stuck leg."""
        workers, self.workers = self.workers, []
        await asyncio.gather(*(worker.child.end() for worker in workers))

    def freeze(self) -> None:
        for worker in self.workers:
            worker.child.freeze()

    def pids(self) -> tuple[list[int], list[int]]:
        """Those of the living workers, and of the living services."""
        return [worker.child.pid for worker in self.workers if worker.alive], []

    def seconds_starved(self) -> float:
        workers, services = self.pids()
        longest = max(map(processes.seconds_starved, workers), default=0)
        return longest + sum(map(processes.seconds_starved, services))


class PooledProcesses(TrialProcesses):
    def __init__(self, start_worker: StartWorker) -> None:
        super().__init__(start_worker)
        self._retired: list[Worker] = []

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """Only now may they serve again, or one could come back to this trial."""
        self.workers += self._retired
        await super().__aexit__(failure)

    async def retire(self) -> None:
        workers, self.workers = self.workers, []
        self._retired += workers
