"""One service: installing it, importing its launcher once, and forking instances of it."""

import asyncio
import contextlib
import json
import os
import socket
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from arena import paths
from arena.errors import HarnessError
from arena.subjects.cache import claim
from arena.subjects.child import Child
from arena.subjects.containment import home_variables, installer_variables
from arena.subjects.fork_server import ForkServer
from arena.subjects.service_tables import Service, fill

POLL_SECONDS = 0.03
PROBE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Instance:
    service: Service
    child: Child
    port: int
    url: str

    def death(self) -> str:
        status = self.child.exit.result()
        return f"the service {self.service.name} ended (status {status}): {self.child.log[-600:]}"

    async def is_ready(self) -> bool:
        return (self.service.ready_output or "") in self.child.log and await self._answers()

    async def check(self) -> None:
        """A dying service drops its clients before word of its end arrives, so it is asked."""
        if self.child.alive and not await self._answers():
            await asyncio.wait([self.child.exit], timeout=PROBE_SECONDS)
        if not self.child.alive:
            raise HarnessError(self.death())

    async def _answers(self) -> bool:
        path = self.service.ready_path
        with contextlib.suppress(OSError):
            async with asyncio.timeout(PROBE_SECONDS):
                reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
                with contextlib.closing(writer):
                    if path is None:
                        return True
                    writer.write(f"GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n".encode())
                    return (await reader.read()).split()[1:2] == [b"200"]
        return False


@dataclass(frozen=True, slots=True)
class Launcher:
    service: Service
    fork_server: ForkServer
    values: Mapping[str, str]
    """For placeholders."""
    on_blocked: Callable[[str], None]

    async def launch(
        self, folder: Path, model_url: str | None = None, env: dict[str, str] | None = None
    ) -> Instance:
        """With `model_url`, the instance serves that trial alone."""
        service, port, variables = self.service, _free_port(), home_variables(folder) | (env or {})
        values = {**self.values, "port": str(port), "model_url": model_url or ""}
        if model_url:
            variables |= {name: fill(text, values) for name, text in service.own_env.items()}
        child = await self.fork_server.spawn(port=port, cwd=folder, env=variables)
        instance, failures = Instance(service, child, port, fill(service.url, values)), []

        def hear(line: bytes) -> None:
            message = json.loads(line)
            if "blocked" in message:
                self.on_blocked(message["blocked"])
            elif "failed" in message:
                failures.append(f"{service.launcher} could not be imported: {message['failed']}")

        child.listen(hear)
        try:
            async with asyncio.timeout(service.ready_seconds):
                while child.alive and not await instance.is_ready():
                    await asyncio.sleep(POLL_SECONDS)
        except BaseException as error:
            child.kill()
            if not isinstance(error, TimeoutError):
                raise
            late = f"was not ready after {service.ready_seconds:g} s"
            raise HarnessError(f"the service {service.name} {late}: {child.log[-600:]}") from None
        if not child.alive:
            raise HarnessError(failures[0] if failures else instance.death())
        return instance


async def run_installer(script: Path, name: str) -> str:
    """Its last line. It has a fork server too, so that no installer outlives the core."""
    cache = paths.cache() / "services" / name
    with contextlib.suppress(OSError):  # It may find all it needs on the machine.
        claim(cache)
    server, lines = await ForkServer.start(installer_variables()), [b""]
    try:
        command = [sys.executable, "-I", str(script), str(cache)]
        child = await server.spawn(command=command, cwd=server.scratch)
        child.listen(lines.append)
        child.close_input()
        status = await asyncio.shield(child.exit)
    finally:
        await server.close()
    if status != 0:
        raise HarnessError(f"{script.name} failed: {child.log[-600:]}")
    return os.fsdecode(lines[-1]).strip()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
