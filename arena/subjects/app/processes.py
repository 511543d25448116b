"""The processes of one trial of an application: its server, and the steps under way."""

import asyncio
import os
import re
import socket
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from arena.errors import HarnessError
from arena.host import processes
from arena.scenario.likeness import replaced
from arena.subjects.app import variables
from arena.subjects.app.enclosure import LOOPBACK, Address, Bounds, Enclosure
from arena.subjects.app.installation import Installation
from arena.subjects.child import Child
from arena.subjects.fork_server import ForkServer
from arena.subjects.subject import TrialProcesses
from arena.subjects.worker import Worker

KEPT_LINES = 20_000
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
T = TypeVar("T")


class AppProcess(Worker):
    """It is told nothing, and reports nothing but its output and its exit status."""

    def __init__(self, child: Child, echo: Callable[[str], None]) -> None:
        self._lines, self._echo = deque[str](maxlen=KEPT_LINES), echo
        super().__init__(child)

    @property
    def output(self) -> str:
        return "\n".join(self._lines)

    def _line(self, line: bytes) -> None:
        self._lines.append(text := _COLOURS.sub("", line.decode(errors="replace")).rstrip("\r"))
        self._echo(text)


class AppProcesses(TrialProcesses):
    def __init__(
        self,
        installation: Installation,
        fork_server: ForkServer,
        kind: type[Enclosure],
        copy: Path,
        original: Path,
        passed: tuple[str, ...] = (),
        echo: Callable[[str], None] = lambda line: None,
    ) -> None:
        """`copy` is the user's own folder in the real run of a recording."""
        super().__init__(lambda *_: self._spawn(self.app.command))
        self.app, self._installation = installation.app, installation
        self.scratch = fork_server.new_folder().resolve()
        self.server: AppProcess | None = None
        self._fork_server, self._kind, self._echo = fork_server, kind, echo
        self._copy, self._original, self._passed = copy, original, (*passed, *self.app.env)
        self._real = copy == installation.folder
        self._port = _free_port()
        self._enclosure: Enclosure | None = None
        self._variables: dict[str, str] = {}
        seen = installation.folder if kind.own_network else copy
        self.places = {"{state}": str(self.scratch / "state"), "{folder}": str(seen)}
        """The paths that differ from trial to trial, by the placeholders that a recording holds."""

    async def open(
        self,
        url: str,
        services: Mapping[str, int],
        rests: Mapping[str, str],
        on_blocked: Callable[[str], None],
    ) -> None:
        """`url` is the trial's own. Each service has a port, and the rest of its URL."""
        folder, home = self._installation.folder, self.scratch / "home"
        for each in (home, self.scratch / "state"):
            each.mkdir()
        ports = (int(url.split(":")[2].partition("/")[0]), *services.values())
        reachable = {(LOOPBACK, port): LOOPBACK for port in ports}
        reachable |= {} if self._real else await _resolved(self.app.allow)
        bounds = Bounds(
            folder,
            self._copy,
            self._original,
            self.scratch,
            reachable,
            self._port,
            self._pids,
            on_blocked,
        )
        self._enclosure = enclosure = self._kind(self._fork_server, bounds)
        urls = {name: f"http://{LOOPBACK}:{port}{rests[name]}" for name, port in services.items()}
        ours = variables.addresses(url, urls, dict(self._installation.variables))
        moved = (folder, enclosure.folder) if enclosure.folder != folder else None
        if self._real:
            given = variables.for_recording(dict(self._installation.variables))
        else:
            given = self._in_copy(variables.for_replay(self.app, self._passed, home))
            self._rewrite_dotenvs(ours)
        given = {name: value for name, value in given.items() if name not in variables.UNSET}
        functions = self._installation.functions
        witness = variables.for_witness(given, url, functions, ours, moved, self._real)
        self._variables = given | ours | witness | {"PWD": str(enclosure.folder)}
        await enclosure.open()

    async def start(self, command: str, stdin: str = "") -> AppProcess:
        self.workers.append(process := await self._spawn(command, stdin))
        return process

    async def start_server(self) -> AppProcess:
        self.server = await self._spawn(self.app.server or "")
        return self.server

    def is_listening(self) -> bool:
        """A server that is not given `{port}` may listen on any."""
        if not processes.LINUX:
            with socket.socket() as client:
                return client.connect_ex((LOOPBACK, self._port)) == 0
        ports = processes.listening_ports(processes.tree(self.pids()[1][0]))
        return self._port in ports if "{port}" in (self.app.server or "") else bool(ports)

    def seconds_run(self) -> float:
        return sum(map(processes.seconds_run, self._pids()))

    def pids(self) -> tuple[list[int], list[int]]:
        server = [self.server.child.pid] if self.server and self.server.alive else []
        return super().pids()[0], server

    def freeze(self) -> None:
        super().freeze()
        if self.server:
            self.server.child.freeze()

    async def kill(self, planned: bool) -> None:
        self.workers += filter(None, [self.server])
        self.server = None
        await super().kill(planned)

    async def aclose(self) -> None:
        await self.kill(planned=False)
        if self._enclosure:
            await self._enclosure.close()

    async def _spawn(self, command: str, stdin: str = "") -> AppProcess:
        assert self._enclosure
        words = variables.filled(command, self.places | {"{port}": str(self._port)})
        child = await self._enclosure.spawn(self._in_copy(words), self._variables)
        process = AppProcess(child, self._echo)
        child.write(stdin.encode(errors="replace"))
        child.close_input()
        return process

    def _pids(self) -> list[int]:
        return [pid for group in self.pids() for pid in group]

    def _in_copy(self, value: T) -> T:
        """Where the copy cannot take the folder's place, paths into the folder are led to it."""
        folder, seen = str(self._installation.folder), self.places["{folder}"]
        ends = ("/", ":")
        result: T = replaced(value, {folder + end: seen + end for end in ends if seen != folder})
        return result

    def _rewrite_dotenvs(self, ours: Mapping[str, str]) -> None:
        for name, text in self._installation.dotenvs.items():
            if os.path.lexists(path := self._copy / name):
                path.unlink()  # It may be a link to the real one.
                harmless = variables.dotenv_for_replay(text, ours, self._passed)
                path.write_text(harmless, encoding="utf-8", errors="surrogateescape")


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as spare:
        return int(spare.getsockname()[1])


async def _resolved(allowed: tuple[str, ...]) -> dict[Address, str]:
    found: dict[Address, str] = {}
    for host, _, port in (each.rpartition(":") for each in allowed):
        try:
            answers = await asyncio.get_running_loop().getaddrinfo(
                host, port, family=socket.AF_INET
            )
        except OSError as error:
            raise HarnessError(f"allow {host}: {error.strerror}; correct the name") from None
        found |= {(str(answer[4][0]), int(port)): host for answer in answers}
    return found
