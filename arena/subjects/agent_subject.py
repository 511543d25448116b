"""A program that speaks the `--agent` protocol. Each leg has a process of its own."""

import asyncio
import json
from pathlib import Path
from typing import Any

from arena.scenario.items import Arena, Item
from arena.subjects.containment import agent_variables, dummy_keys
from arena.subjects.entry import Entry
from arena.subjects.fork_server import ForkServer, ForkServers
from arena.subjects.subject import Harness, TrialProcesses, WorkerKind
from arena.subjects.worker import Report, Worker

_ENDINGS = ("answer", "paused", "error", "unsupported")


class AgentSubject:
    def __init__(self, entry: Entry, harness: Harness) -> None:
        self.entry, self.say = entry, harness.say
        self._fork_servers = ForkServers()

    def expect(self, kind: WorkerKind) -> None:
        """It has no parts."""

    async def install(self, kind: WorkerKind) -> None:
        """The user has installed it."""

    async def preload(self, kind: WorkerKind) -> None:
        """Each process imports for itself."""

    def processes(
        self, arena: Arena, item: Item, kind: WorkerKind, alone: bool = False
    ) -> TrialProcesses:
        return TrialProcesses(self._start)

    async def facts(self) -> dict[str, Any]:
        return {"packages": {}, "installed_bytes": 0}

    async def close(self) -> None:
        await self._fork_servers.close()

    async def _start(self, variables: dict[str, str], fresh: bool, unrelated: bool) -> Worker:
        server = await self._fork_servers.result(None, lambda: ForkServer.start(agent_variables()))
        keys = dummy_keys(self.entry.manifest.wires)
        env = agent_variables(self.entry.passed) | keys | variables
        return AgentProcess(await server.spawn(command=self.entry.command, cwd=Path.cwd(), env=env))


class AgentProcess(Worker):
    """Runs one leg, and reports it on its last line of output."""

    _last = b""

    def run(self, task: dict[str, Any]) -> asyncio.Future[Report]:
        self.child.write(json.dumps(task).encode() + b"\n")
        self.child.close_input()
        return self._report

    def _line(self, line: bytes) -> None:
        self._last = line.strip() or self._last

    def _last_words(self) -> Report:
        status, crash = self.child.exit.result(), super()._last_words()
        try:
            said = json.loads(self._last)
        except (ValueError, RecursionError):
            said = None
        keys = [key for key in _ENDINGS if key in said] if isinstance(said, dict) else []
        # Beside a real ending, a null such as "error": null says nothing.
        keys = [key for key in keys if said[key] is not None] or keys
        failed = (status or 0) > 0
        if keys and (status == 0 or (keys[0] == "error" and failed)):
            return {keys[0]: said[keys[0]], "usage": said.get("usage")}
        if status == 0:
            shown = self._last[:200].decode(errors="replace")
            wanted = "a JSON object with answer, paused, error or unsupported"
            return {"crashed": f"its last line of output is not {wanted}: {shown!r}"}
        return {"crashed": f"the process exited with status {status}"} if keys and failed else crash
