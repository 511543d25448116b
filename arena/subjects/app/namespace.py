"""A network of the trial's own. Its only ways out are the ports that we carry across."""

import asyncio
import contextlib
import os
import re
import socket
import stat
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from arena.subjects.app.enclosure import Address, Bounds, Enclosure
from arena.subjects.child import Child
from arena.subjects.fork_server import ForkServer


class Namespace(Enclosure):
    title, own_network = "a network namespace", True

    def __init__(self, server: ForkServer, bounds: Bounds) -> None:
        super().__init__(server, bounds)
        self.folder = bounds.folder  # The copy is mounted over it, so absolute paths hold.
        self._stack = contextlib.AsyncExitStack()
        self._holder = 0

    async def open(self) -> None:
        bounds = self.bounds
        bounds.original.mkdir(exist_ok=True)
        binds = [(bounds.folder, bounds.original, True), (bounds.copy, bounds.folder, False)]
        if names := {(at, name) for (at, _), name in bounds.reachable.items() if at != name}:
            lines = "".join(f"{at} {name}\n" for at, name in names)
            (hosts := bounds.scratch / "hosts").write_text(lines + Path("/etc/hosts").read_text())
            binds.append((hosts, Path("/etc/hosts"), False))
        order = {"listen": list(bounds.reachable), "binds": binds, "sockets": _unix_sockets()}
        holder, listeners = await self.server.spawn_and_receive(cwd=bounds.scratch, hold=order)
        self._holder = holder.pid
        self._stack.push_async_callback(holder.end)
        for address, descriptor in zip(bounds.reachable, listeners, strict=True):
            carry, inside = partial(self._carry, address), socket.socket(fileno=descriptor)
            self._stack.callback((await asyncio.start_server(carry, sock=inside)).close)

    async def spawn(self, command: Sequence[str], variables: Mapping[str, str]) -> Child:
        return await self.server.spawn(
            command=command, cwd=self.folder, env=variables, merged=True, join=self._holder
        )

    async def close(self) -> None:
        await self._stack.aclose()

    async def _carry(
        self, address: Address, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._stack.callback(writer.transport.abort)
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            far_reader, far_writer = await asyncio.open_connection(*address)
            self._stack.callback(far_writer.transport.abort)
            with contextlib.closing(far_writer):
                await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()


def _unix_sockets() -> list[str]:
    """Those that are bound here, and those that a container was handed, such as Docker's."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    bound = re.findall(r"^(?:\S+ +){7}(/.*)$", table, re.MULTILINE)
    return list(filter(_is_socket, dict.fromkeys([*bound, *_handed_in()])))


@cache
def _handed_in() -> list[str]:
    mounted = (line.split()[1] for line in Path("/proc/mounts").read_bytes().splitlines())
    in_run = (os.path.join(folder, name) for folder, _, names in os.walk("/run") for name in names)
    likely = (each for each in map(os.fsdecode, mounted) if "sock" in each)
    return list(filter(_is_socket, [*likely, *in_run]))


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
