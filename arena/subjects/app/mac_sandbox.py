"""macOS's own sandbox. It tells ports on this machine apart, but no other hosts."""

import json
from collections.abc import Mapping, Sequence

from arena.errors import HarnessError
from arena.subjects.app.enclosure import LOOPBACK, Enclosure
from arena.subjects.child import Child


class MacSandbox(Enclosure):
    title = "sandbox-exec"

    async def open(self) -> None:
        if remote := [name for (at, _), name in self.bounds.reachable.items() if at != LOOPBACK]:
            cure = "forward it to a port on localhost, and allow that"
            raise HarnessError(f"macOS cannot let a replay reach {remote[0]} alone; {cure}")
        await super().open()

    async def spawn(self, command: Sequence[str], variables: Mapping[str, str]) -> Child:
        bounds = self.bounds
        ports = filter(None, (bounds.own_port, *(port for _, port in bounds.reachable)))
        folder, scratch = (
            json.dumps(str(p.resolve()), ensure_ascii=False)
            for p in (bounds.folder, bounds.scratch)
        )
        rules = [
            "(version 1) (allow default) (deny network-outbound)",
            f"(deny file-write* (subpath {folder}))",
            f"(allow network-outbound (subpath {scratch}))",
            *(f'(allow network-outbound (remote ip "localhost:{port}"))' for port in ports),
        ]
        return await super().spawn(
            ["/usr/bin/sandbox-exec", "-p", " ".join(rules), *command], variables
        )
