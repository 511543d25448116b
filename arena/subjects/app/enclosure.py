"""What a trial's processes are started in, and the check that it really holds."""

import asyncio
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from arena.errors import HarnessError
from arena.subjects.child import Child
from arena.subjects.fork_server import ForkServer

Address = tuple[str, int]
LOOPBACK = "127.0.0.1"
_PROBE = """
import socket, sys
ours, other = (socket.socket().connect_ex(("127.0.0.1", int(port))) for port in sys.argv[1:])
sys.exit("our own port is out of reach" if ours else "another port is open" if not other else 0)
"""


@dataclass(frozen=True, slots=True)
class Bounds:
    """Of one trial."""

    folder: Path
    """The user's own, which must stay as it is."""
    copy: Path
    original: Path
    """Where the copy's links expect to find the user's folder. It does not exist at first."""
    scratch: Path
    """Holds all of the trial's files."""
    reachable: Mapping[Address, str]
    """Addresses, each with the name by which the application knows its host."""
    own_port: int
    pids: Callable[[], list[int]]
    on_blocked: Callable[[str], None]


class Enclosure:
    """This one holds nothing, and serves the real run of a recording."""

    title: ClassVar[str] = "nothing"
    own_network: ClassVar[bool] = False
    """Trials can listen on one port side by side."""

    def __init__(self, server: ForkServer, bounds: Bounds) -> None:
        self.server, self.bounds = server, bounds
        self.folder = bounds.copy
        """Where the application sees its files."""

    async def open(self) -> None:
        """Raises HarnessError where the system does not allow it."""
        if not self.bounds.original.is_symlink():
            self.bounds.original.symlink_to(self.bounds.folder)

    async def spawn(self, command: Sequence[str], variables: Mapping[str, str]) -> Child:
        return await self.server.spawn(command=command, cwd=self.folder, env=variables, merged=True)

    async def close(self) -> None:
        pass


async def first_that_holds(kinds: Sequence[type[Enclosure]], server: ForkServer) -> type[Enclosure]:
    """Each is tried on two ports of ours, of which it must let through just one."""
    reasons = []
    for kind in kinds:
        try:
            await _try(kind, server)
            return kind
        except (HarnessError, OSError) as error:
            reasons.append(f"{kind.title}: {error}")
    raise HarnessError(
        f"nothing here can keep a replay from the network, so none is run ({'; '.join(reasons)}); "
        "allow user namespaces or seccomp filters, or use another machine"
    )


async def _try(kind: type[Enclosure], server: ForkServer) -> None:
    scratch, folder, copy = (server.new_folder() for _ in range(3))
    with socket.create_server((LOOPBACK, 0)) as ours, socket.create_server((LOOPBACK, 0)) as other:
        ports = [each.getsockname()[1] for each in (ours, other)]
        reachable = {(LOOPBACK, ports[0]): LOOPBACK}
        bounds = Bounds(
            folder, copy, scratch / "original", scratch, reachable, 0, list, lambda _: None
        )
        enclosure, said = kind(server, bounds), list[bytes]()
        try:
            await enclosure.open()
            command = [sys.executable, "-I", "-S", "-c", _PROBE, *map(str, ports)]
            child = await enclosure.spawn(command, {})
            child.listen(said.append)
            if await asyncio.shield(child.exit) != 0:
                raise HarnessError(b" ".join(said[-1:]).decode(errors="replace") or child.log)
        finally:
            await enclosure.close()
