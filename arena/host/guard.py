"""Refuses, before any look-up, connections to anything but the harness's own ports.

This is hygiene, not a sandbox: native code and child processes do not pass through it.
"""

import sys
from collections.abc import Callable
from typing import Any

REFUSAL = "Arena's guard refused a connection"
"""The judge looks for this, to tell our refusal from a sandbox's."""
LOOPBACK = {"127.0.0.1", "::1", "localhost", "", None}
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}


class Guard:
    def __init__(self) -> None:
        self.ports: set[int] = set()
        self.report: Callable[[str], None] = lambda address: None

    def install(self) -> None:
        sys.addaudithook(self.audit)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _LOOKUPS:
            if (host := _text(arguments[0])) not in LOOPBACK:
                self._refuse(str(host))
        elif event in _SENDS and isinstance(arguments[1], tuple):
            host, port = arguments[1][:2]
            if _text(host) not in LOOPBACK or port not in self.ports:
                self._refuse(f"{host}:{port}")

    def _refuse(self, address: str) -> None:
        self.report(address)
        raise PermissionError(f"{REFUSAL} to {address}")


def _text(host: Any) -> Any:
    return host.decode(errors="replace") if isinstance(host, bytes) else host
