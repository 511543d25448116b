"""The core's end of a nursery (see arena.host.fork_server), and of the children that it forks."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from arena import paths
from arena.errors import HarnessError
from arena.host import processes
from arena.subjects.child import Child
from arena.subjects.containment import home_variables

IMPORT_SECONDS = 300
Variables = Callable[[Path], Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Seed:
    """What a nursery imports. With no folder it imports nothing, and only runs commands."""

    python: Path
    variables: Variables
    """The environment, given the scratch folder."""
    ports: Sequence[int] = ()
    folder: Path | None = None
    entry: str = "adapter.py"
    preload: Sequence[str] = ()


class ForkServer:
    def __init__(self, seed: Seed, warm: bool, preload: Sequence[str]) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="arena-"))
        self.import_ms = 0.0
        self._children: dict[int, Child] = {}
        self._unborn: deque[Child] = deque()
        self._ready: asyncio.Future[dict[str, Any]] = asyncio.Future()
        self._gone = asyncio.Event()
        self._buffer = b""
        self._control, theirs = socket.socketpair()
        boot = paths.PACKAGE / "host" / "boot.py"
        with theirs, open(self.scratch / "import.log", "wb") as log:
            self._process = subprocess.Popen(
                [seed.python, "-I", "-X", "utf8", boot, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=seed.variables(self.scratch),
                cwd=self.scratch,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the core's to handle.
            )
        asyncio.get_running_loop().add_reader(self._control, self._read)
        folder = seed.folder and str(seed.folder)
        config = {"folder": folder, "entry": seed.entry, "warm": warm, "preload": list(preload)}
        self._send(config | {"ports": list(seed.ports), "scratch": str(self.scratch)})

    @classmethod
    async def start(cls, seed: Seed, cold: bool = False) -> Self:
        """Imports as much as can be imported without starting a thread, which a fork would lose."""
        plans = [(True, seed.preload), *([(False, seed.preload)] if seed.preload else [])]
        if cold or seed.folder is None or not processes.CAN_FORK_AFTER_IMPORT:
            plans = []
        for warm, preload in [*plans, (False, ())]:
            began = time.perf_counter()
            nursery = cls(seed, warm, preload)
            try:
                reply = await asyncio.wait_for(nursery._ready, IMPORT_SECONDS)
                if "failed" in reply:
                    raise HarnessError(f"{seed.entry} could not be imported: {reply['failed']}")
            except BaseException as error:
                await nursery.close()
                if isinstance(error, TimeoutError):
                    raise HarnessError(
                        f"importing {seed.entry} took over {IMPORT_SECONDS} s"
                    ) from None
                raise
            nursery.import_ms = (time.perf_counter() - began) * 1000
            if not reply["threads"] or not (warm or preload):
                break
            await nursery.close()
        return nursery

    @property
    def alive(self) -> bool:
        return not self._gone.is_set()

    async def spawn(
        self,
        *,
        command: Sequence[str] = (),
        function: str = "",
        argument: Any = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        ports: Sequence[int] = (),
        grace: float = 0,
    ) -> Child:
        """Fork a child that execs `command`, calls the entry's `function`, or else serves legs.

        Without `cwd` it gets a home of its own. With `grace`, it gets SIGTERM and that many
        seconds when the nursery closes.
        """
        if not self.alive:
            raise HarnessError(f"the process that starts workers has died: {self._log()}")
        home = None if cwd else Path(tempfile.mkdtemp(dir=self.scratch))
        child = Child(home)
        order = {"command": list(command), "function": function, "argument": argument}
        order |= {"cwd": str(cwd or home), "ports": list(ports), "grace": grace}
        order["env"] = {**(home_variables(home) if home else {}), **(env or {})}
        try:
            self._unborn.append(child)
            self._send(order, child.far_ends)
        finally:
            for descriptor in child.far_ends:
                os.close(descriptor)
        await asyncio.shield(child.started)
        if not child.pid:
            raise HarnessError(f"the process that starts workers has died: {self._log()}")
        return child

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
        if not self._ready.done() or self._ready.cancelled():
            processes.kill_tree(self._process.pid)
        else:
            processes.send(self._process.pid, signal.SIGCONT)
        await self._gone.wait()
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _send(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        data = json.dumps(message).encode()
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
            return (
                (self.scratch / "import.log").read_bytes()[-600:].decode(errors="replace").strip()
            )
        except OSError:
            return "it left no log"
