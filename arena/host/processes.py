"""Everything that depends on how the operating system treats processes."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

LINUX = sys.platform == "linux"
CAN_FORK_AFTER_IMPORT = LINUX  # macOS's system libraries abort in a child that has not exec'd.
STOP_SECONDS = 2
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def adopt_orphans() -> None:
    """Keep descendants in this process's tree even when they daemonise."""
    if LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent(enabled: bool = True) -> None:
    if LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL) if enabled else 0, 0, 0, 0)


def children(pid: int) -> list[int]:
    if os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        return [int(child) for line in _of_each_thread(pid, "children") for child in line.split()]
    if LINUX:
        others = filter(str.isdigit, os.listdir("/proc"))
        return [
            int(each) for each in others if _stat(_read(f"/proc/{each}/stat"))[1:2] == [str(pid)]
        ]
    return [int(child) for child in _output("pgrep", "-P", str(pid)).split()]


def tree(pid: int) -> list[int]:
    found = [pid]
    for parent in found:
        found.extend(children(parent))
    return found


def freeze_tree(pid: int) -> list[int]:
    """Stop parents before listing their children, so that none can fork out of reach."""
    frozen = [pid]
    for parent in frozen:
        send(parent, signal.SIGSTOP)
        _await_stop(parent)
        frozen.extend(children(parent))
    return frozen


def _await_stop(pid: int) -> None:
    """One thread takes SIGSTOP, and until it gets a core the others can still act and save."""
    deadline = time.monotonic() + STOP_SECONDS
    while _states(pid) & {"R", "S", "D"} and time.monotonic() < deadline:
        time.sleep(0.001)


def kill_tree(pid: int) -> None:
    for member in reversed(freeze_tree(pid)):
        send(member, signal.SIGKILL)
    kill_group(pid)


def kill_group(leader: int) -> None:
    send(-leader, signal.SIGKILL)


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def seconds_starved(pid: int) -> float:
    """The longest that a thread of the tree has waited for a core; 0 where that is not kept."""
    return max((int(fields[1]) for fields in _schedules(pid)), default=0) / 1e9


def seconds_run(pid: int) -> float:
    """The time that the tree's living threads have had on a core; 0 where that is not kept."""
    return sum(int(fields[0]) for fields in _schedules(pid)) / 1e9


def _schedules(pid: int) -> list[list[str]]:
    members = tree(pid) if LINUX else []
    return [line.split() for each in members for line in _of_each_thread(each, "schedstat") if line]


def is_busy(pid: int) -> bool:
    """Whether one of its threads is on a core, or is waiting for one."""
    if LINUX:
        return "R" in _states(pid)
    return _output("ps", "-o", "stat=", "-p", str(pid)).strip().startswith(b"R")


def holder_of_connection(ports: tuple[int, int], pids: Iterable[int]) -> int | None:
    """The first of these that has a TCP socket from the one port to the other. Linux only."""
    wanted = [f"{port:04X}" for port in ports]
    rows = (
        line.split() for name in ("tcp", "tcp6") for line in _read(f"/proc/net/{name}").split("\n")
    )
    links = {f"socket:[{row[9]}]" for row in rows if [end[-4:] for end in row[1:3]] == wanted}
    return next((pid for pid in pids if links & _open_files(pid)), None)


def listening_ports(pids: Sequence[int], alone: bool = False) -> set[int]:
    """On which these listen, in the network of the first. With `alone`, nobody else does."""
    tables = (_read(f"/proc/{pid}/net/{name}") for pid in pids[:1] for name in ("tcp", "tcp6"))
    rows = [row for table in tables for row in map(str.split, table.splitlines()) if row[3] == "0A"]
    files = {file for pid in (pids if rows else ()) for file in _open_files(pid)}
    ports = [(int(row[1][-4:], 16), f"socket:[{row[9]}]" in files) for row in rows]
    return {port for port, own in ports if own and not (alone and (port, False) in ports)}


def _open_files(pid: int) -> set[str]:
    found = set()
    with contextlib.suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return found


def resident_bytes(pid: int) -> int | None:
    fields = _read(f"/proc/{pid}/statm").split()
    return int(fields[1]) * os.sysconf("SC_PAGE_SIZE") if fields else None


def _states(pid: int) -> set[str]:
    return {state for line in _of_each_thread(pid, "stat") for state in _stat(line)[:1]}


def _stat(line: str) -> list[str]:
    """The fields after the program's name, which may hold anything: state, parent and so on."""
    return line.rpartition(")")[2].split()


def _output(*command: str) -> bytes:
    return subprocess.run(command, capture_output=True, check=False).stdout


def _of_each_thread(pid: int, name: str) -> list[str]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [_read(f"/proc/{pid}/task/{thread}/{name}") for thread in threads]


def _read(path: str) -> str:
    try:
        return Path(path).read_bytes().decode(errors="replace")
    except OSError:
        return ""
