"""A process that runs legs: it is handed a task, and reports how that ended."""

import asyncio
import contextlib
import json
import signal
from collections.abc import Callable, Sequence
from typing import Any

from arena.errors import HarnessError
from arena.subjects.child import MAX_OUTPUT_BYTES, Child
from arena.subjects.fork_server import IMPORT_SECONDS, ForkServer

Report = dict[str, Any]
"""Holds one of: answer, paused, serving, error, unsupported, crashed, broken."""

EXIT_SECONDS = 5


class Worker:
    """Speaks to arena.host.legs in lines of JSON, and lives across legs and trials."""

    def __init__(self, child: Child) -> None:
        self.child = child
        self.legs = 0
        self.on_blocked: Callable[[str], None] = lambda address: None
        self._report: asyncio.Future[Report] = asyncio.Future()
        child.listen(self._line)
        child.exit.add_done_callback(lambda _: self._settle(self._last_words()))

    @classmethod
    async def start(cls, server: ForkServer, command: Sequence[str] = ()) -> "Worker":
        """A fork of the server, or else a command that speaks as one does."""
        worker = cls(await server.spawn(command=command))
        try:
            report = await asyncio.wait_for(worker._report, IMPORT_SECONDS)
        except TimeoutError:
            report = {"failed": f"it took over {IMPORT_SECONDS} s"}
        if "ready" not in report:
            worker.child.kill()
            cause = report.get("failed") or f"{report.get('crashed')}: {worker.child.log[-600:]}"
            raise HarnessError(f"the adapter could not be imported: {cause}")
        return worker

    @property
    def alive(self) -> bool:
        return self.child.alive

    def run(self, task: dict[str, Any]) -> asyncio.Future[Report]:
        self.legs += 1
        self._report = asyncio.Future()
        if not self.alive:
            self._settle(self._last_words())
        self.child.write(json.dumps(task).encode() + b"\n")
        return self._report

    async def retire(self) -> None:
        """Let it exit as a program does, flushing what it holds."""
        await self.child.exits_within(EXIT_SECONDS)
        await self.child.end()

    def _line(self, line: bytes) -> None:
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError, RecursionError):
            message = {"crashed": "the worker wrote something unreadable to its channel"}
        if "blocked" in message:
            self.on_blocked(str(message["blocked"]))
        else:
            self._settle(message)

    def _settle(self, report: Report) -> None:
        if not self._report.done():
            self._report.set_result(report)

    def _last_words(self) -> Report:
        status = self.child.exit.result()
        if status is None:
            return {"broken": "the process that starts workers died"}
        if self.child.flooded:
            return {"crashed": f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB"}
        if status >= 0:
            return {"crashed": f"the process exited with status {status} and gave no result"}
        name = f"signal {-status}"
        with contextlib.suppress(ValueError):
            name = signal.Signals(-status).name
        return {"crashed": f"the process was ended by {name}"}
