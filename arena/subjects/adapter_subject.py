"""A framework behind its adapter. Workers are forked after the imports, and outlive a trial."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from arena.errors import HarnessError, UsageError
from arena.host import processes
from arena.scenario.items import Arena, Item
from arena.subjects.entry import Entry
from arena.subjects.environments import Environment, ensure_environment
from arena.subjects.footprint import adapter_lines, installed_bytes
from arena.subjects.fork_server import ForkServer, ForkServers, Imports
from arena.subjects.services import ProcessesWithServices, Services
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Harness, PooledProcesses, TrialProcesses, WorkerKind
from arena.subjects.worker import Worker


class Home(NamedTuple):
    """Workers that are alike in this are forked from one process, whichever parts they take."""

    module: str
    lock: str | None
    env: tuple[tuple[str, str], ...]


class AdapterSubject:
    def __init__(self, entry: Entry, harness: Harness) -> None:
        self.entry, self.say, self._harness = entry, harness.say, harness
        self._startup_ms: float | None = None
        """From starting Python to a worker that has imported the adapter, services included."""
        self._resident_bytes: int | None = None
        """A worker's memory after its first trial."""
        self._services = Services(entry.framework, harness)
        self._environments = SharedWork[Environment]()
        self._fork_servers = ForkServers()
        self._idle: dict[Hashable, list[Worker]] = defaultdict(list)
        self._parts: dict[Home, dict[str, None]] = defaultdict(dict)

    def expect(self, kind: WorkerKind) -> None:
        self._parts[self._home(kind)] |= dict.fromkeys(kind.modules[1:])

    async def install(self, kind: WorkerKind) -> None:
        await self._environment(self.entry.manifest.lock_of(*kind.modules))

    async def preload(self, kind: WorkerKind) -> None:
        await self._fork_server(kind)

    @contextlib.asynccontextmanager
    async def processes(
        self, arena: Arena, item: Item, kind: WorkerKind, alone: bool = False
    ) -> AsyncIterator[TrialProcesses]:
        start_worker = partial(self._worker, kind)
        own: TrialProcesses
        if self.entry.manifest.services:
            await self._environment()
            served = ProcessesWithServices(start_worker, self._services, item, kind.wire, alone)
            async with contextlib.aclosing(served), served as own:
                yield own
                await served.check()
        else:
            kept = PooledProcesses if kind.origin == "pooled" else TrialProcesses
            async with kept(start_worker) as own:
                yield own
        for worker in own.workers:
            self._release(kind, worker)

    async def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"adapter_lines": adapter_lines(self.entry)}
        weight = {"startup_ms": self._startup_ms, "resident_bytes": self._resident_bytes}
        if None in self._environments.tasks:
            with contextlib.suppress(HarnessError):
                facts["packages"] = (await self._environment()).packages
                weight["installed_bytes"] = await asyncio.to_thread(installed_bytes, self.entry)
        # Without bytecode, its weight would not compare with a locked version's.
        return facts | weight if self.entry.compiled else facts

    async def close(self) -> None:
        self._idle.clear()
        await asyncio.gather(
            self._fork_servers.close(), self._environments.stop(), self._services.close()
        )

    async def _worker(
        self, kind: WorkerKind, variables: dict[str, str], fresh: bool, unrelated: bool
    ) -> Worker:
        """It has no use for `variables`, since each task names the model."""
        idle = self._idle[self._pool(kind)]
        while idle and (kind.origin == "pooled" or not fresh):
            if (worker := idle.pop()).alive:
                return worker
        worker, start_ms = await self._start_worker(kind, unrelated)
        if self._startup_ms is None and self._is_main(kind):
            self._startup_ms = round(self._services.startup_ms + start_ms, 1)
        return worker

    async def _start_worker(self, kind: WorkerKind, unrelated: bool) -> tuple[Worker, float]:
        """With the milliseconds that it took, its imports included."""
        server, began = await self._fork_server(kind, unrelated), time.perf_counter()
        worker = await Worker.start(server)
        return worker, server.import_ms + (time.perf_counter() - began) * 1000

    def _release(self, kind: WorkerKind, worker: Worker) -> None:
        if kind.origin == "fresh":
            worker.child.kill()
        elif worker.alive:
            worker.on_blocked = lambda address: None
            if not self._resident_bytes and self._is_main(kind):
                self._resident_bytes = processes.resident_bytes(worker.child.pid)
            self._idle[self._pool(kind)].append(worker)

    def _pool(self, kind: WorkerKind) -> Hashable:
        """A search draws too many kinds for each to have its own, so it imports all that it may."""
        return (self._home(kind), kind.profile) if kind.origin == "pooled" else kind

    def _is_main(self, kind: WorkerKind) -> bool:
        """A feature's add-ons must not count towards the framework's weight."""
        return self._home(kind).lock is None and not kind.modules[1:] and kind.origin == "usual"

    async def _fork_server(self, kind: WorkerKind, unrelated: bool = False) -> ForkServer:
        """Forks share a hash seed, so `unrelated` workers have a server of their own."""
        manifest, home = self.entry.manifest, self._home(kind)
        wires = [kind.wire] if kind.origin == "usual" else manifest.wires
        preload = (*manifest.preload, *(m for w in wires for m in manifest.wire_preload.get(w, ())))
        # The plain agent has a server with no parts, whose weight is the framework's.
        parts = tuple(self._parts[home]) if kind.modules[1:] or kind.origin != "usual" else ()

        async def start() -> ForkServer:
            python = (await self._environment(home.lock)).program
            folder, harness = self.entry.framework.folder, self._harness
            imports = Imports(python, folder, home.module, preload, harness.url, [harness.port])
            return await ForkServer.start(
                dict(home.env), replace(imports, parts=parts), harness.cold
            )

        return await self._fork_servers.result((home, parts, preload, unrelated), start)

    def _home(self, kind: WorkerKind) -> Home:
        manifest, modules = self.entry.manifest, kind.modules
        env = tuple(sorted(manifest.env_of(*modules).items()))
        return Home(modules[0], manifest.lock_of(*modules), env)

    async def _environment(self, lock: str | None = None) -> Environment:
        """The main one, or that of a feature's lock."""
        return await self._environments.result(lock, partial(self._install, lock))

    async def _install(self, lock: str | None) -> Environment:
        entry = self.entry
        try:
            # Under a name of its own, or it could later stand in for a compiled one.
            name = entry.name if entry.compiled else f"{entry.name}@{entry.version}"
            # Compiling is most of an install, and a feature's start-up is never reported.
            compiled = entry.compiled and lock is None
            own = await self._ensure(name, entry.lock_text(lock), compiled)
            if lock is not None:
                return own
            return replace(own, packages=own.packages | await self._services.install(own))
        except (HarnessError, UsageError, OSError) as error:
            raise HarnessError(f"{entry.name} could not be installed: {error}") from None

    async def _ensure(self, name: str, lock: str, compiled: bool) -> Environment:
        return await ensure_environment(name, lock, self.entry.manifest.python, self.say, compiled)
