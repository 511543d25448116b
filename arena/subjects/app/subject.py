"""The subject `app`. Each recorded arena says which application it is, and how that is run."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator
from typing import Any

from arena.host import processes
from arena.load.recorded import FILES
from arena.scenario.items import Arena, Item
from arena.subjects.app.call_guard import CallGuard
from arena.subjects.app.enclosure import Enclosure, first_that_holds
from arena.subjects.app.files import Snapshot, Workspace, survey
from arena.subjects.app.functions import with_tripwire
from arena.subjects.app.installation import Installation
from arena.subjects.app.mac_sandbox import MacSandbox
from arena.subjects.app.namespace import Namespace
from arena.subjects.app.processes import AppProcesses
from arena.subjects.entry import Entry
from arena.subjects.fork_server import ForkServer, ForkServers
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Harness, WorkerKind

ENCLOSURES: tuple[type[Enclosure], ...] = (
    (Namespace, CallGuard) if processes.LINUX else (MacSandbox,)
)


class AppSubject:
    def __init__(self, entry: Entry, harness: Harness) -> None:
        self.entry, self.say = entry, harness.say
        self._fork_servers = ForkServers()
        self._enclosures = SharedWork[type[Enclosure]]()
        self._copies: dict[str, _Copies] = {}
        self._fixed_port = asyncio.Lock()

    def expect(self, kind: WorkerKind) -> None:
        """It has no parts."""

    async def install(self, kind: WorkerKind) -> None:
        """The user has installed it."""

    async def preload(self, kind: WorkerKind) -> None:
        """Each process imports for itself."""

    @contextlib.asynccontextmanager
    async def processes(
        self, arena: Arena, item: Item, kind: WorkerKind, alone: bool = False
    ) -> AsyncIterator[AppProcesses]:
        server = await self._fork_servers.result(None, lambda: ForkServer.start({}))
        enclosure = await self._enclosures.result(
            None, lambda: first_that_holds(ENCLOSURES, server)
        )
        installation = self.entry.applications[arena.name]
        if arena.name not in self._copies:
            self._copies[arena.name] = _Copies(installation, arena, server)
        copies, app = self._copies[arena.name], installation.app
        async with contextlib.AsyncExitStack() as stack:
            if app.server and "{port}" not in app.server and not enclosure.own_network:
                await stack.enter_async_context(self._fixed_port)
            workspace = copies.take()
            own = AppProcesses(
                installation, server, enclosure, workspace.place, copies.original, self.entry.passed
            )
            stack.callback(shutil.rmtree, own.scratch, ignore_errors=True)
            yield await stack.enter_async_context(contextlib.aclosing(own))
        copies.idle.append(workspace)

    async def facts(self) -> dict[str, Any]:
        return {"packages": {}, "installed_bytes": 0}

    async def close(self) -> None:
        await self._enclosures.stop()
        await self._fork_servers.close()


class _Copies:
    """Of the folder as it is now, but for the files that the recorded run itself changed."""

    def __init__(self, installation: Installation, arena: Arena, server: ForkServer) -> None:
        self._place = server.new_folder().resolve()
        self.original = self._place / "original"
        self.idle: list[Workspace] = []
        self._made = 0
        folder, recording = installation.folder, arena.recording
        snapshot = Snapshot(folder, installation.app.shared, self._place / "start", self.original)
        snapshot.remove(recording.created if recording else ())
        for name in recording.changed if recording else ():
            snapshot.write(name, (arena.folder / FILES / name).read_bytes())
        for file in {each.file.resolve() for each in installation.functions if not each.watched}:
            if file.is_relative_to(folder):
                snapshot.write(str(file.relative_to(folder)), with_tripwire(file.read_bytes()))
        self._wanted = survey(snapshot.place)

    def take(self) -> Workspace:
        if not self.idle:
            self._made += 1
            place = self._place / f"copy{self._made}"
            self.idle.append(Workspace(self._place / "start", self._wanted, place))
        (workspace := self.idle.pop()).reset()
        return workspace
