"""An entry's processes: started on demand, reused across trials, and always stopped."""

import asyncio
import contextlib
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from arena.errors import HarnessError
from arena.host import processes
from arena.scenario.items import Item
from arena.subjects.containment import agent_variables, worker_variables
from arena.subjects.entry import Entry
from arena.subjects.environments import Environment, ensure_environment
from arena.subjects.fork_server import ForkServer, Seed
from arena.subjects.services import Services, TrialServices
from arena.subjects.worker import AgentProcess, Worker

WorkerKind = tuple[str, str, str]
"""Workers that may stand in for one another: module, profile and wire."""


class Subject:
    def __init__(
        self, entry: Entry, root_url: str, port: int, say: Callable[[str], None], cold: bool = False
    ) -> None:
        self.entry, self.root_url, self.port, self.say, self.cold = entry, root_url, port, say, cold
        self.startup_ms: float | None = None
        """From starting Python to a worker that has imported the adapter, services included."""
        self.resident_bytes: int | None = None
        """A worker's memory after its first trial."""
        self.services = Services(entry.framework, root_url, port, say, cold)
        self._environments: dict[str | None, asyncio.Task[Environment]] = {}
        self._nurseries: dict[tuple[str, tuple[str, ...], bool], asyncio.Task[ForkServer]] = {}
        self._idle: dict[WorkerKind, list[Worker]] = defaultdict(list)

    async def environment(self, lock: str | None = None) -> Environment:
        """The main one, or that of a feature's lock."""
        if lock not in self._environments:
            self._environments[lock] = asyncio.create_task(self._install(lock))
        return await asyncio.shield(self._environments[lock])

    @contextlib.asynccontextmanager
    async def processes(
        self, item: Item, kind: WorkerKind, alone: bool = False
    ) -> AsyncIterator["TrialProcesses"]:
        """With `alone`, the trial gets servers of its own."""
        kills = bool(item.kills) or item.delivery == "after_kill"
        declared = self.entry.manifest.features
        features = {name: declared[name] for name in item.needs if name in declared}
        wires = (kind[2], item.resume_wire)
        services = TrialServices(self.services, kills, wires, features, alone)
        own = TrialProcesses(self, kind, services)
        try:
            yield own
            await services.check()
        except BaseException:
            for worker in own.workers:
                worker.child.kill()
            raise
        finally:
            await services.close()
        for worker in own.workers:
            self.release(kind, worker)

    async def worker(
        self, kind: WorkerKind, fresh: bool, variables: dict[str, str], unrelated: bool = False
    ) -> Worker:
        if self.entry.command:
            nursery = await self.fork_server(kind)
            command, variables = self.entry.command, agent_variables(self.entry.passed) | variables
            return AgentProcess(await nursery.spawn(command=command, cwd=Path.cwd(), env=variables))
        while not fresh and self._idle[kind]:
            if (worker := self._idle[kind].pop()).alive:
                return worker
        nursery, began = await self.fork_server(kind, unrelated), time.perf_counter()
        worker = await Worker.start(nursery)
        if self.startup_ms is None and self._is_main(kind):
            forking_ms = (time.perf_counter() - began) * 1000
            self.startup_ms = round(self.services.startup_ms + nursery.import_ms + forking_ms, 1)
        return worker

    def release(self, kind: WorkerKind, worker: Worker) -> None:
        if worker.alive:
            worker.on_blocked = lambda address: None
            if not self.resident_bytes and self._is_main(kind):
                self.resident_bytes = processes.resident_bytes(worker.child.pid)
            self._idle[kind].append(worker)

    async def fork_server(self, kind: WorkerKind, unrelated: bool = False) -> ForkServer:
        """Forks share a hash seed, so `unrelated` workers have a nursery of their own."""
        manifest = self.entry.manifest
        key = (kind[0], (*manifest.preload, *manifest.wire_preload.get(kind[2], ())), unrelated)
        started = self._nurseries.get(key)
        if started is None or (_succeeded(started) and not started.result().alive):
            started = self._nurseries[key] = asyncio.create_task(self._start_nursery(*key[:2]))
        return await asyncio.shield(started)

    async def close(self) -> None:
        tasks: list[asyncio.Task[Any]] = [*self._nurseries.values()]
        tasks += self._environments.values()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        nurseries = [task.result() for task in self._nurseries.values() if _succeeded(task)]
        self._nurseries.clear()
        self._idle.clear()
        await asyncio.gather(*(nursery.close() for nursery in nurseries), self.services.close())

    def _is_main(self, kind: WorkerKind) -> bool:
        """A feature's add-ons must not count towards the framework's weight."""
        return self.entry.manifest.lock_of(kind[0]) is None

    async def _install(self, lock: str | None) -> Environment:
        entry = self.entry
        try:
            # Under a name of its own, or it could later stand in for a compiled one.
            name = entry.name if entry.compiled else f"{entry.name}@{entry.version}"
            # Compiling is most of an install, and a feature's start-up is never reported.
            compiled = entry.compiled and lock is None
            own = await ensure_environment(
                name, entry.lock_text(lock), entry.manifest.python, self.say, compiled
            )
            if lock is not None:
                return own
            return Environment(own.python, own.packages | await self.services.install(own))
        except (HarnessError, OSError) as error:
            raise HarnessError(f"{entry.name} could not be installed: {error}") from None

    async def _start_nursery(self, module: str, preload: tuple[str, ...]) -> ForkServer:
        if self.entry.command:
            return await ForkServer.start(Seed(Path(sys.executable), lambda _: agent_variables()))
        manifest = self.entry.manifest
        python = (await self.environment(manifest.lock_of(module))).python
        switches = manifest.env_of(module)

        def variables(scratch: Path) -> dict[str, str]:
            return worker_variables(python, scratch, self.root_url) | switches

        seed = Seed(python, variables, [self.port], self.entry.framework.folder, module, preload)
        return await ForkServer.start(seed, self.cold)


class TrialProcesses:
    """The processes of one trial."""

    def __init__(self, runtime: Subject, kind: WorkerKind, services: TrialServices) -> None:
        self._runtime, self._line, self._services = runtime, kind, services
        self.workers: list[Worker] = []
        self.hired = 0

    @property
    def shares_a_server(self) -> bool:
        return self._services.shares_a_server

    def task_fields(self) -> dict[str, Any]:
        """What they add to each task."""
        if not (instances := self._services.instances):
            return {}
        return {
            "services": {name: instance.url for name, instance in instances.items()},
            "ports": [instance.port for instance in instances.values()],
        }

    async def hire(
        self, variables: dict[str, str], fresh: bool = False, unrelated: bool = False
    ) -> Worker:
        """The trial's first process may have served others; each later one is new."""
        if self._runtime.entry.manifest.services:
            await self._runtime.environment()
            await self._services.start(model_url=variables["ANTHROPIC_BASE_URL"])
        fresh = fresh or self.hired > 0
        worker = await self._runtime.worker(self._line, fresh, variables, unrelated)
        self.workers.append(worker)
        self.hired += 1
        return worker

    async def retire(self) -> None:
        workers, self.workers = self.workers, []
        await asyncio.gather(*(worker.retire() for worker in workers))

    async def see_out(self, seconds: float) -> None:
        """Retires them, where what they send as they exit is evidence."""
        for worker in self.workers:
            worker.child.close_input()
            if not (await asyncio.wait([worker.child.exit], timeout=seconds))[0]:
                raise HarnessError(f"the worker had not exited {seconds:g} s after its last leg")
        await self.retire()

    async def kill(self, planned: bool) -> None:
        """`planned` is a kill that the item asks for, rather than the end of a stuck leg."""
        workers, self.workers = self.workers, []
        await asyncio.gather(*(worker.kill() for worker in workers))
        if planned:
            await self._services.kill()

    def freeze(self) -> None:
        for worker in self.workers:
            worker.child.freeze()
        self._services.freeze()

    def pids(self) -> tuple[list[int], list[int]]:
        """Those of the living workers, and of the living services."""
        services = (each.child.pid for each in self._services.instances.values() if each.alive)
        return [worker.child.pid for worker in self.workers if worker.alive], list(services)

    def seconds_starved(self) -> float:
        living = (worker.child.pid for worker in self.workers if worker.alive)
        longest = max(map(processes.seconds_starved, living), default=0)
        return longest + self._services.seconds_starved()


def _succeeded(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None
