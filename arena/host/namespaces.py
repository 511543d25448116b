"""Linux namespaces for one trial: a network with no way out, and its own view of the files."""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import struct
from pathlib import Path
from typing import Any, NoReturn

_KINDS = {"user": 0x10000000, "net": 0x40000000, "mnt": 0x00020000}
"""In the order in which they are joined."""
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 32, 4096, 16384, 1 << 18
_LOCKED = os.ST_NOSUID | 4 | 8
"""nosuid, nodev and noexec, which a remount must repeat."""
_SET_FLAGS, _SET_ADDRESS, _SET_MASK, _UP = 0x8914, 0x8916, 0x891C, 0x41


def hold(order: dict[str, Any], channel: socket.socket) -> NoReturn:
    """Makes them, sends a listening socket for each address, and waits to be killed."""
    user, group = os.geteuid(), os.getegid()
    _call("unshare", sum(_KINDS.values()))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    _mount(None, "/", _RECURSIVE | _PRIVATE)
    for path in order["sockets"]:  # A Unix socket is a file, which no network namespace hides.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            _mount(os.devnull, path, _BIND)
    for source, target, read_only in order["binds"]:
        _mount(source, target, _BIND | _RECURSIVE)
        if read_only:
            kept = os.statvfs(target).f_flag & _LOCKED
            _mount(None, target, _REMOUNT | _BIND | _READ_ONLY | kept)
    _raise_loopback({host for host, _ in order["listen"] if not host.startswith("127.")})
    listeners = [socket.create_server(tuple(each), backlog=1024) for each in order["listen"]]
    socket.send_fds(channel, [b"."], [each.fileno() for each in listeners])
    while True:
        signal.pause()


def join(holder: int) -> None:
    descriptors = [os.open(f"/proc/{holder}/ns/{name}", os.O_RDONLY) for name in _KINDS]
    for descriptor, kind in zip(descriptors, _KINDS.values(), strict=True):
        _call("setns", descriptor, kind)


def _raise_loopback(further_addresses: set[str]) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        for number, address in enumerate(further_addresses):
            for request, value in ((_SET_ADDRESS, address), (_SET_MASK, "255.255.255.255")):
                members = (b"lo:%d" % number, socket.AF_INET, socket.inet_aton(value))
                fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", *members))


def _mount(source: str | None, target: str, flags: int) -> None:
    _call("mount", source and os.fsencode(source), os.fsencode(target), None, flags, None)


def _call(name: str, *arguments: Any) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
