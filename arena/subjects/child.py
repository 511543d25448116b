"""A process that a fork server forked, and the three pipes to it."""

import asyncio
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from arena.host import processes

LOG_TAIL_BYTES = 4000
MAX_PROCESSES = 256
MAX_OUTPUT_BYTES = 128 * 2**20
"""For one leg. Past it the process is killed."""


class Child:
    def __init__(self, home: Path | None) -> None:
        self.pid = 0
        self.started: asyncio.Future[None] = asyncio.Future()
        self.exit: asyncio.Future[int | None] = asyncio.Future()
        """Its status, negative for a signal; None if its fork server went first."""
        self.flooded = False
        self._unheard: list[bytes] = []
        self._on_line: Callable[[bytes], None] = self._unheard.append
        self._home, self._loop = home, asyncio.get_running_loop()
        self._log, self._line, self._output = b"", bytearray(), 0
        self._unsent, self._closing = bytearray(), False
        their_input, self._input = os.pipe()
        (lines, their_lines), (log, their_log) = os.pipe(), os.pipe()
        self.far_ends = (their_input, their_lines, their_log)
        self._readers = {lines: self._take_lines, log: self._take_log}
        for descriptor in (self._input, lines, log):
            os.set_blocking(descriptor, False)
        for descriptor in self._readers:
            self._loop.add_reader(descriptor, self._read, descriptor)

    @property
    def alive(self) -> bool:
        return not self.exit.done()

    @property
    def log(self) -> str:
        return self._log.decode(errors="replace").strip()

    def listen(self, listener: Callable[[bytes], None]) -> None:
        """A quick child speaks before its owner hears that it was born, so those lines are kept."""
        self._on_line = listener
        while self._unheard:
            listener(self._unheard.pop(0))

    def write(self, data: bytes) -> None:
        """Starts a leg, so the output of earlier ones is forgotten."""
        self._log, self._output = b"", 0
        self._unsent += data
        self._flush()

    def close_input(self) -> None:
        self._closing = True
        self._flush()

    async def exits_within(self, seconds: float) -> bool:
        """Once its input has ended."""
        self.close_input()
        await asyncio.wait([self.exit], timeout=seconds)
        return not self.alive

    def excess(self, memory_mib: int) -> str | None:
        """How it has outgrown its bounds, if it has."""
        family = processes.tree(self.pid)
        if len(family) > MAX_PROCESSES:
            return f"it started more than {MAX_PROCESSES} processes"
        if sum(processes.resident_bytes(pid) or 0 for pid in family) > memory_mib * 2**20:
            return f"it used more than {memory_mib} MiB of memory"
        return None

    def freeze(self) -> None:
        if self.pid and self.alive:
            processes.freeze_tree(self.pid)

    def kill(self) -> None:
        if self.pid and self.alive:
            processes.kill_tree(self.pid)

    async def end(self) -> None:
        self.kill()
        await asyncio.shield(self.exit)

    def born(self, pid: int) -> None:
        self.pid = pid
        self.started.set_result(None)

    def ended(self, status: int | None) -> None:
        self.pid, pid = 0, self.pid  # The id may be someone else's by now.
        for descriptor in list(self._readers):
            while self._read(descriptor) and not self.flooded:
                pass
            self._stop_reading(descriptor)
        if self._line:
            self._on_line(bytes(self._line))
        self._unsent.clear()
        self.close_input()
        self.pid = pid
        if self._home:
            shutil.rmtree(self._home, ignore_errors=True)
        if not self.started.done():
            self.started.set_result(None)
        self.exit.set_result(status)

    def _flush(self) -> None:
        if self._input < 0:
            return
        try:
            while self._unsent:
                del self._unsent[: os.write(self._input, self._unsent)]
        except BlockingIOError:
            self._loop.add_writer(self._input, self._flush)
            return
        except BrokenPipeError:
            self._unsent.clear()
        self._loop.remove_writer(self._input)
        if self._closing:
            os.close(self._input)
            self._input = -1

    def _read(self, descriptor: int) -> bool:
        try:
            data = os.read(descriptor, 65536)
        except BlockingIOError:
            return False
        if not data:
            self._stop_reading(descriptor)
            return False
        self._output += len(data)
        if self._output > MAX_OUTPUT_BYTES:
            self.flooded = True
            self._line.clear()
            self.kill()
        else:
            self._readers[descriptor](data)
        return True

    def _stop_reading(self, descriptor: int) -> None:
        if self._readers.pop(descriptor, None):
            self._loop.remove_reader(descriptor)
            os.close(descriptor)

    def _take_lines(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for part in whole:
            line, self._line = bytes(self._line + part), bytearray()
            self._on_line(line)
        self._line += rest

    def _take_log(self, data: bytes) -> None:
        self._log = (self._log + data)[-LOG_TAIL_BYTES:]
