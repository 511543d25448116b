"""The core's end of a fork server (arena.host.fork_server), which starts and ends processes."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from arena import paths
from arena.errors import HarnessError
from arena.host import processes
from arena.subjects.child import Child
from arena.subjects.containment import home_variables, worker_variables
from arena.subjects.shared_work import SharedWork

IMPORT_SECONDS = 300
MOST_DESCRIPTORS = 253


@dataclass(frozen=True, slots=True)
class Imports:
    """The module that a fork server's children run, and what that may connect to."""

    python: Path
    folder: Path
    module: str
    preload: Sequence[str]
    """Modules that it would import late."""
    harness_url: str
    ports: Sequence[int]
    warm: bool = True
    """Whether the module is imported before the fork."""
    parts: Sequence[str] = ()
    """Modules beside it that it may import. One that fails here fails again where it is needed."""


class ForkServer:
    def __init__(self, variables: Mapping[str, str], imports: Imports | None) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="arena-"))
        self.import_ms = 0.0
        self.variables: dict[str, str] = {}
        """For every child, beyond those that the server started with."""
        self._children: dict[int, Child] = {}
        self._unborn: deque[Child] = deque()
        self._ready: asyncio.Future[dict[str, Any]] = asyncio.Future()
        self._gone = asyncio.Event()
        self._buffer = b""
        self._control, theirs = socket.socketpair()
        python, boot = Path(sys.executable), paths.PACKAGE / "host" / "boot.py"
        config: dict[str, Any] = {"scratch": self.scratch, "ports": [], "preload": []}
        if imports:
            python, config = imports.python, config | asdict(imports)
            variables = {**worker_variables(python, self.scratch, imports.harness_url), **variables}
        with theirs, open(self.scratch / "import.log", "wb") as log:
            self._process = subprocess.Popen(
                [python, "-I", "-X", "utf8", boot, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=variables,
                cwd=self.scratch,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the core's to handle.
            )
        asyncio.get_running_loop().add_reader(self._control, self._read)
        self._send(config)

    @classmethod
    async def start(
        cls, variables: Mapping[str, str], imports: Imports | None = None, cold: bool = False
    ) -> Self:
        """Imports as much as can be imported without starting a thread, which a fork would lose.

        With no `imports` it only runs commands, and has no variables but those given.
        """
        plans = [imports and replace(imports, warm=False, preload=(), parts=())]
        if imports and not cold and processes.CAN_FORK_AFTER_IMPORT:
            alone = replace(imports, parts=())
            plans[:0] = [replace(alone, warm=False)] if imports.preload else []
            plans[:0] = [imports, alone] if imports.parts else [imports]
        name = imports.module if imports else "the fork server"
        for plan in plans:
            began, server = time.perf_counter(), cls(variables, plan)
            try:
                reply = await asyncio.wait_for(server._ready, IMPORT_SECONDS)
                if "failed" in reply:
                    raise HarnessError(f"{name} could not be imported: {reply['failed']}")
            except BaseException as error:
                await server.close()
                if isinstance(error, TimeoutError):
                    raise HarnessError(f"importing {name} took over {IMPORT_SECONDS} s") from None
                raise
            server.import_ms = (time.perf_counter() - began) * 1000
            if not reply["threads"] or plan is plans[-1]:
                break
            await server.close()
        return server

    @property
    def alive(self) -> bool:
        return not self._gone.is_set()

    def new_folder(self) -> Path:
        """It goes when the server does."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    async def spawn(
        self,
        *,
        command: Sequence[str] = (),
        port: int | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        channel: socket.socket | None = None,
        **more: Any,
    ) -> Child:
        """Forks a child that execs `command`, calls the module's `serve(port)`, or else runs legs.

        Without `cwd` it gets a home of its own. With `merged`, its log is among its lines. With
        `join`, it enters the namespaces of that process.
        """
        if not self.alive:
            raise HarnessError(f"the process that starts workers has died: {self._log()}")
        home = None if cwd else self.new_folder()
        env = {**self.variables, **(home_variables(home) if home else {}), **(env or {})}
        child = Child(home)
        order = {"command": command, "port": port, "cwd": cwd or home, "env": env}
        try:
            self._unborn.append(child)
            self._send(order | more, [*child.far_ends, *([channel.fileno()] if channel else ())])
        finally:
            for descriptor in child.far_ends:
                os.close(descriptor)
        await asyncio.shield(child.started)
        if not child.pid:
            raise HarnessError(f"the process that starts workers has died: {self._log()}")
        return child

    async def spawn_and_receive(self, **order: Any) -> tuple[Child, list[int]]:
        """With `hold`, a child that makes namespaces and sends sockets that listen in them.

        Otherwise one that puts itself under a seccomp filter, and sends the filter's listener.
        """
        ours, theirs = socket.socketpair()
        loop, said, sent = asyncio.get_running_loop(), list[bytes](), asyncio.Event()
        with ours:
            with theirs:
                child = await self.spawn(channel=theirs, **order)
            loop.add_reader(ours, sent.set)
            try:
                await sent.wait()
            finally:
                loop.remove_reader(ours)
            if descriptors := socket.recv_fds(ours, 1, MOST_DESCRIPTORS)[1]:
                return child, descriptors
        child.listen(said.append)
        await asyncio.shield(child.exit)
        raise HarnessError(child.log or b" ".join(said).decode(errors="replace"))

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
        if not self._ready.done() or self._ready.cancelled():
            processes.kill_tree(self._process.pid)
        elif self.alive:
            processes.send(self._process.pid, signal.SIGCONT)
        await self._gone.wait()
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _send(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        data = json.dumps(message, default=os.fspath).encode()
        with contextlib.suppress(ConnectionError):  # Its death is noticed on reading.
            socket.send_fds(self._control, [len(data).to_bytes(4)], descriptors)
            self._control.sendall(data)

    def _read(self) -> None:
        try:
            data = self._control.recv(65536)
        except ConnectionError:
            data = b""
        if not data:
            return self._lost()
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        for message in map(json.loads, lines):
            if "started" in message:
                child = self._children[message["started"]] = self._unborn.popleft()
                child.born(message["started"])
            elif "exited" in message:
                self._children.pop(message["exited"]).ended(message["status"])
            elif not self._ready.done():
                self._ready.set_result(message)
        return None

    def _lost(self) -> None:
        asyncio.get_running_loop().remove_reader(self._control)
        self._control.close()
        if not self._ready.done():
            self._ready.set_result({"failed": f"the process died: {self._log()}"})
        for child in [*self._unborn, *self._children.values()]:
            child.kill()
            child.ended(None)
        self._gone.set()

    def _log(self) -> str:
        try:
            tail = (self.scratch / "import.log").read_bytes()[-600:]
        except OSError:
            return "it left no log"
        return tail.decode(errors="replace").strip()


class ForkServers(SharedWork[ForkServer]):
    """A subject's. One that has died is started again."""

    def __init__(self) -> None:
        super().__init__(usable=lambda server: server.alive)

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in await self.stop()))
