"""Where Linux gives no namespace: each connection, and each write to a file, is asked about.

The kernel asks, so this holds native code, child processes and any language. What cannot be read
or understood is refused.
"""

import asyncio
import contextlib
import errno
import fcntl
import ipaddress
import os
import re
import select
import socket
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from arena.host.processes import listening_ports, tree
from arena.host.seccomp import guarded_calls
from arena.subjects.app.enclosure import LOOPBACK, Bounds, Enclosure
from arena.subjects.child import Child
from arena.subjects.fork_server import ForkServer

_RECEIVE, _ANSWER, _GO_ON = 0xC0502100, 0xC0182101, 1
_QUESTION = struct.Struct("QII iIQ 6Q")
_MESSAGE_BYTES, _MOST_MESSAGES, _LONGEST_PATH, _WORKING_FOLDER = 64, 1024, 4096, -100
_PATHS: dict[str, tuple[tuple[int | None, int], ...]] = {
    **dict.fromkeys(
        ("open", "creat", "truncate", "chmod", "mkdir", "rmdir", "unlink"), ((None, 0),)
    ),
    **dict.fromkeys(("openat", "fchmodat", "mkdirat", "unlinkat"), ((0, 1),)),
    **dict.fromkeys(("rename", "link"), ((None, 0), (None, 1))),
    **dict.fromkeys(("renameat", "renameat2", "linkat"), ((0, 1), (2, 3))),
    "symlink": ((None, 1),),
    "symlinkat": ((1, 2),),
}
"""For each path that a call changes, the arguments that hold its folder and its name."""


class CallGuard(Enclosure):
    title = "a seccomp filter"

    def __init__(self, server: ForkServer, bounds: Bounds) -> None:
        super().__init__(server, bounds)
        self._calls = guarded_calls()
        self._listeners: set[int] = set()
        self._reachable = set(bounds.reachable)
        if any(name not in (at, "localhost") for (at, _), name in bounds.reachable.items()):
            servers = re.findall(r"^nameserver\s+(\S+)", Path("/etc/resolv.conf").read_text(), re.M)
            self._reachable |= {(each, 53) for each in servers}

    async def spawn(self, command: Sequence[str], variables: Mapping[str, str]) -> Child:
        child, (listener,) = await self.server.spawn_and_receive(
            command=command, cwd=self.folder, env=variables, merged=True
        )
        self._listeners.add(listener)
        asyncio.get_running_loop().add_reader(listener, self._answer, listener)
        return child

    async def close(self) -> None:
        for listener in list(self._listeners):
            self._drop(listener)

    def _drop(self, listener: int) -> None:
        asyncio.get_running_loop().remove_reader(listener)
        self._listeners.remove(listener)
        os.close(listener)

    def _answer(self, listener: int) -> None:
        (waiting := select.poll()).register(listener, select.POLLIN)
        events = sum(each for _, each in waiting.poll(0))
        if events & select.POLLHUP:
            self._drop(listener)
        elif events & select.POLLIN:
            with contextlib.suppress(FileNotFoundError):  # It was killed as it asked.
                fcntl.ioctl(listener, _RECEIVE, question := bytearray(_QUESTION.size))
                serial, pid, _, number, _, _, *arguments = _QUESTION.unpack(question)
                refusal = self._refusal(pid, self._calls[number], arguments)
                answer = struct.pack("QqiI", serial, 0, -refusal, 0 if refusal else _GO_ON)
                fcntl.ioctl(listener, _ANSWER, answer)

    def _refusal(self, pid: int, call: str, arguments: list[int]) -> int:
        """The number of the error with which the call is to fail, or 0."""
        try:
            if call in _PATHS:
                paths = (_path(pid, arguments, *places) for places in _PATHS[call])
                return errno.EROFS * any(p.is_relative_to(self.bounds.folder) for p in paths)
            allowed = all(map(partial(self._allows, pid), _addresses(pid, call, arguments)))
            return 0 if allowed else errno.ECONNREFUSED
        except (OSError, ValueError, OverflowError, RuntimeError, struct.error):
            return errno.EACCES

    def _allows(self, pid: int, address: bytes) -> bool:
        (family,) = struct.unpack_from("H", address)
        if family == socket.AF_UNIX:
            name = os.fsdecode(address[2:].partition(b"\0")[0])
            path = Path(f"/proc/{pid}/cwd", name).resolve()
            return bool(name) and any(map(path.is_relative_to, (self.bounds.scratch, self.folder)))
        if family not in (socket.AF_INET, socket.AF_INET6):
            return family in (socket.AF_UNSPEC, socket.AF_NETLINK)
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        host, port = getattr(host, "ipv4_mapped", None) or host, int.from_bytes(address[2:4])
        if (LOOPBACK if host.is_unspecified else str(host), port) in self._reachable:
            return True
        if host.is_loopback or host.is_unspecified:
            family_pids = [member for each in self.bounds.pids() for member in tree(each)]
            if (own := port in listening_ports(family_pids, alone=True)) or (
                port == self.bounds.own_port
            ):
                return own
        self.bounds.on_blocked(f"{host}:{port}")
        return False


def _addresses(pid: int, call: str, arguments: list[int]) -> Iterator[bytes]:
    places = {"connect": [arguments[1:3]], "sendto": [arguments[4:6]]}.get(call)
    if places is None:
        messages = min(arguments[2], _MOST_MESSAGES) if call == "sendmmsg" else 1
        headers = (_memory(pid, arguments[1] + n * _MESSAGE_BYTES, 12) for n in range(messages))
        places = [list(struct.unpack("PI", header)) for header in headers]
    for pointer, size in places:
        if pointer and size & 0xFFFFFFFF:
            yield _memory(pid, pointer, min(size & 0xFFFFFFFF, 128))


def _path(pid: int, arguments: list[int], folder: int | None, name: int) -> Path:
    given = os.fsdecode(_memory(pid, arguments[name], _LONGEST_PATH).partition(b"\0")[0])
    (base,) = (
        [_WORKING_FOLDER]
        if folder is None
        else struct.unpack("i4x", struct.pack("Q", arguments[folder]))
    )
    start = "cwd" if base == _WORKING_FOLDER else f"fd/{base}"
    own = re.sub(r"^/(proc/self|dev(?=/fd/))", f"/proc/{pid}", given)
    return Path(os.path.realpath(Path(f"/proc/{pid}", start, own)))


def _memory(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
