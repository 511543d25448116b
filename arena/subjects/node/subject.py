"""A framework behind an adapter in TypeScript. Node cannot fork, so each worker imports anew."""

import asyncio
import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.errors import HarnessError
from arena.subjects.adapter_subject import AdapterSubject, Home
from arena.subjects.containment import worker_variables
from arena.subjects.entry import Entry
from arena.subjects.environments import Environment
from arena.subjects.fork_server import IMPORT_SECONDS, ForkServer
from arena.subjects.node import npm
from arena.subjects.node.stage import OWN_FOLDER, stage
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Harness, WorkerKind
from arena.subjects.worker import Worker

_CHANNEL_APART = ("/bin/sh", "-c", 'exec "$@" 3>&1 1>&2', "sh")
"""The worker reports on descriptor 3, since frameworks write to standard output."""


@dataclass(frozen=True, slots=True)
class _Project:
    server: ForkServer
    node: Path
    folder: Path


class NodeSubject(AdapterSubject):
    def __init__(self, entry: Entry, harness: Harness) -> None:
        super().__init__(entry, harness)
        self._projects = SharedWork[_Project](usable=lambda project: project.server.alive)

    async def preload(self, kind: WorkerKind) -> None:
        await self._project(self._home(kind))

    async def close(self) -> None:
        await self._projects.stop()
        await super().close()

    async def _start_worker(self, kind: WorkerKind, unrelated: bool) -> tuple[Worker, float]:
        project, began = await self._project(self._home(kind)), time.perf_counter()
        host, module = project.folder / OWN_FOLDER / "worker.ts", project.folder / kind.modules[0]
        command = (*_CHANNEL_APART, *map(str, (project.node, host, module, self._harness.port)))
        worker = await Worker.start(project.server, command)
        return worker, (time.perf_counter() - began) * 1000

    async def _ensure(self, name: str, lock: str, compiled: bool) -> Environment:
        return await npm.ensure_environment(name, lock, self.entry.manifest.node, self.say)

    async def _project(self, home: Home) -> _Project:
        return await self._projects.result(home, partial(self._lay_out, home))

    async def _lay_out(self, home: Home) -> _Project:
        environment = await self._environment(home.lock)
        assert environment.modules
        server = await self._fork_servers.result(home, partial(ForkServer.start, {}))
        folder = stage(self.entry.framework, home.lock, environment.modules, server.new_folder())
        server.variables = self._variables(environment, server, folder) | dict(home.env)
        if build := self.entry.manifest.build_of(home.module):
            await _build(server, folder, build)
        return _Project(server, environment.program, folder)

    def _variables(self, own: Environment, server: ForkServer, folder: Path) -> dict[str, str]:
        usual = worker_variables(own.program, server.scratch, self._harness.url)
        guard = (folder / OWN_FOLDER / "guard.ts").as_uri()
        return usual | {
            "PATH": os.pathsep.join([str(folder / "node_modules/.bin"), usual["PATH"]]),
            "NODE_OPTIONS": f"--import={guard} --disable-warning=ExperimentalWarning",
            # As bytecode does for Python.
            "NODE_COMPILE_CACHE": str(server.scratch / "compiled"),
        }


async def _build(server: ForkServer, folder: Path, command: tuple[str, ...]) -> None:
    child = await server.spawn(command=command, cwd=folder)
    child.close_input()
    await asyncio.wait([child.exit], timeout=IMPORT_SECONDS)
    await child.end()
    if child.exit.result() != 0:
        raise HarnessError(f"`{' '.join(command)}` failed: {child.log[-600:]}")
