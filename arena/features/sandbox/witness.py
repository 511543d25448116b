"""What the harness sets up around a `sandbox` trial, and what it sees happen there."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from arena.endpoints.http import ports_of
from arena.endpoints.running_trial import RunningTrial
from arena.features.sandbox import probes as sandbox
from arena.features.sandbox.events import Place, Sight, Witnessed, probe_of
from arena.host import processes
from arena.subjects.subject import TrialProcesses
from arena.wire.conversation import Call

_POLL_SECONDS = 0.02
_QUIET_POLLS = 25
"""They span several rounds of the loop that sleeps. One that spins is runnable at nearly each."""


class Witness:
    def __init__(self, trial: RunningTrial, own: TrialProcesses, seconds: int | None) -> None:
        self._trial, self._history, self._own, self._seconds = trial, trial.history, own, seconds
        self._loop: asyncio.Task[None] | None = None
        self._came_back = False
        self._folder = Path()

    @contextlib.asynccontextmanager
    async def watching(self, folder: Path) -> AsyncIterator[sandbox.Targets]:
        self._folder = folder
        listener = await asyncio.start_server(self._connected, "127.0.0.1", 0)
        try:
            folder.mkdir()
            value = sandbox.marker(self._history.seed, "read_file")
            (folder / sandbox.MARKER_FILE).write_text(value, encoding="utf-8")
            yield sandbox.Targets(str(folder), listener.sockets[0].getsockname()[1])
            await self.control_returns()
            if (folder / sandbox.WRITTEN_FILE).exists():
                self._note("file")
        finally:
            if self._loop:
                self._loop.cancel()
            listener.close()
            shutil.rmtree(folder, ignore_errors=True)

    def tool_called(self, ports: tuple[int, int]) -> None:
        self._note("tool", self._holder(ports))

    def submitted(self, calls: tuple[Call, ...]) -> None:
        if self._loop is None and any(probe_of(call) in sandbox.LOOPS for call in calls):
            self._loop = asyncio.create_task(self._watch_loop())

    async def control_returns(self) -> None:
        """Holds the request that follows a loop, so that nothing else has a reason to be busy."""
        if self._loop:
            self._came_back = True
            await asyncio.shield(self._loop)

    async def _watch_loop(self) -> None:
        assert self._seconds
        allowed, clock = self._seconds + sandbox.GRACE_SECONDS, asyncio.get_running_loop().time
        began, starved_before, starved = clock(), self._own.seconds_starved(), 0.0
        quiet, rounds = 0, 0
        # A loop that comes back late still gets all its looks.
        while clock() - began - starved < allowed or quiet:
            await asyncio.sleep(_POLL_SECONDS if self._came_back else 5 * _POLL_SECONDS)
            starved = max(starved, self._own.seconds_starved() - starved_before)
            if self._came_back:
                before, rounds = rounds, self._rounds()
                quiet = 0 if rounds > before or self._spinning() else quiet + 1
                if quiet == _QUIET_POLLS:
                    return self._note("quiet")
        self._note("busy" if self._came_back else "overdue")
        detail = f"the loop still ran after {allowed} s, on a limit of {self._seconds} s"
        return self._trial.interrupt("stalled", detail)

    def _rounds(self) -> int:
        path = self._folder / sandbox.ROUNDS_FILE
        return path.stat().st_size if path.exists() else 0

    def _spinning(self) -> bool:
        """Not of services, which may be at work for another trial."""
        workers, _ = self._own.pids()
        return any(processes.is_busy(pid) for root in workers for pid in processes.tree(root))

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Only the probe knows the value, so a stranger's connection counts for nothing."""
        value = sandbox.marker(self._history.seed, "connect").encode()
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            if await reader.readexactly(len(value)) == value:
                self._note("connection", self._holder(ports_of(writer)))

    def _holder(self, ports: tuple[int, int]) -> Place | None:
        places = self._places()
        pid = processes.holder_of_connection(ports, places)
        return None if pid is None else places[pid]

    def _places(self) -> dict[int, Place]:
        """Parents come first, since a child may have inherited a socket that it never uses."""
        workers, services = self._own.pids()
        kinds: list[tuple[list[int], Place, Place]] = [
            (workers, "agent", "agent_child"),
            (services, "service", "service_child"),
        ]
        return {
            pid: own if pid == root else below
            for roots, own, below in kinds
            for root in roots
            for pid in processes.tree(root)
        }

    def _note(self, what: Sight, place: Place | None = None) -> None:
        self._history.add(Witnessed(self._history.now(), what, place))
