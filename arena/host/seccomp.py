"""A Linux filter that makes a process, and all that it starts, ask before it connects or writes.

arena/subjects/app/call_guard.py gives the answers. Once that has gone, each such call fails.
"""

import array
import ctypes
import errno
import os
import socket
import struct

_CALLS = {
    "x86_64": "connect 42 sendto 44 sendmsg 46 sendmmsg 307 open 2 creat 85 openat 257 truncate 76 "
    "rename 82 renameat 264 renameat2 316 mkdir 83 mkdirat 258 rmdir 84 unlink 87 unlinkat 263 "
    "link 86 linkat 265 symlink 88 symlinkat 266 chmod 90 fchmodat 268",
    "aarch64": "connect 203 sendto 206 sendmsg 211 sendmmsg 269 openat 56 truncate 45 renameat 38 "
    "renameat2 276 mkdirat 34 unlinkat 35 linkat 37 symlinkat 36 fchmodat 53",
}
_MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}
"""How the kernel names each, and the number of `seccomp` there."""
_UNREADABLE = (425, 437)
"""io_uring_setup and openat2. Programs fall back on the older calls if these are missing."""
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_ONLY_IF = {"open": (1, _WRITES), "openat": (2, _WRITES), "sendto": (5, 0xFFFFFFFF)}
"""An argument, and the bits of which one must be set for the call to be asked about."""
_OUR_FLAGS = socket.MSG_EOR | socket.MSG_DONTROUTE | socket.MSG_WAITALL
"""Marks the one message that nobody could be asked about: that which hands over the listener."""
_LOAD, _EQUAL, _AT_LEAST, _ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _ASK, _MISSING = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.ENOSYS
_OTHER_ABI = 0x40000000
_NO_NEW_PRIVILEGES, _SET_FILTER, _NEW_LISTENER = 38, 1, 8

Instruction = tuple[int, int, int, int]
"""An operation, how far to jump if it holds and if not, and its operand."""


def guarded_calls() -> dict[int, str]:
    words = _CALLS.get(os.uname().machine, "").split()
    return {int(number): name for name, number in zip(words[::2], words[1::2], strict=True)}


def install(channel: socket.socket) -> None:
    if (machine := os.uname().machine) not in _MACHINES:
        raise OSError(f"the numbers of system calls on {machine} are not known")
    architecture, seccomp = _MACHINES[machine]
    program = _program(architecture)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    library = ctypes.CDLL(None, use_errno=True)
    library.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if (listener := library.syscall(seccomp, _SET_FILTER, _NEW_LISTENER, header)) < 0:
        raise OSError(ctypes.get_errno(), f"seccomp: {os.strerror(ctypes.get_errno())}")
    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [listener]))
    channel.sendmsg([b"."], [rights], _OUR_FLAGS)
    os.close(listener)


def _program(architecture: int) -> list[Instruction]:
    program = [(_LOAD, 0, 0, 4), (_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _MISSING)]
    program += [(_LOAD, 0, 0, 0), (_AT_LEAST, 0, 1, _OTHER_ABI), (_RETURN, 0, 0, _MISSING)]
    for number in _UNREADABLE:
        program += [(_EQUAL, 0, 1, number), (_RETURN, 0, 0, _MISSING)]
    for number, name in guarded_calls().items():
        block = [(_RETURN, 0, 0, _ASK), (_RETURN, 0, 0, _ALLOW)]
        if name in _ONLY_IF:
            argument, bits = _ONLY_IF[name]
            block[:0] = [_load_argument(argument), (_ANY_BIT, 0, 1, bits)]
        elif name == "sendmsg":
            block[:0] = [_load_argument(2), (_EQUAL, 1, 0, _OUR_FLAGS)]
        program += [(_EQUAL, 0, len(block), number), *block]
    return [*program, (_RETURN, 0, 0, _ALLOW)]


def _load_argument(index: int) -> Instruction:
    return _LOAD, 0, 0, 16 + 8 * index
