"""An entry's services: started once for all its trials, and again for one that needs its own."""

import asyncio
import secrets
import shutil
import time
from functools import cache
from pathlib import Path
from typing import Any

from arena.load.files import read_text
from arena.scenario.items import Item
from arena.subjects.environments import Environment, ensure_environment
from arena.subjects.fork_server import ForkServer, Imports
from arena.subjects.manifest import Framework
from arena.subjects.service_tables import Service, fill
from arena.subjects.services_launch import Instance, Launcher, run_installer
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Harness, StartWorker, TrialProcesses
from arena.subjects.worker import Worker


class Services:
    def __init__(self, framework: Framework, harness: Harness) -> None:
        self.framework, self._harness, self._say = framework, harness, harness.say
        self._secret = secrets.token_hex(16)
        self._pythons: dict[str, Path] = {}
        self._installed: dict[str, str] = {}
        self._starting = SharedWork[None]()
        self.launchers: list[Launcher] = []
        self.shared: dict[str, Instance] = {}
        self.startup_ms = 0.0

    async def install(self, environment: Environment) -> dict[str, str]:
        """Given the framework's environment. Returns the versions in others, as SERVICE/NAME."""
        framework, packages = self.framework, dict[str, str]()
        for service in framework.manifest.services:
            name, own = f"{framework.name}-{service.name}", environment
            if service.installer:
                script = framework.folder / service.installer
                self._installed[service.name] = await run_installer(script, name)
            if service.requirements:
                lock = read_text(framework.folder / service.requirements)
                own = await ensure_environment(name, lock, framework.manifest.python, self._say)
                packages |= {f"{service.name}/{key}": value for key, value in own.packages.items()}
            self._pythons[service.name] = own.program
        return packages

    async def start(self) -> None:
        """Once only: after a failure, every trial gets the same cause."""
        await self._starting.result(None, self._start_in_order)

    async def close(self) -> None:
        await self._starting.stop()
        while self.launchers:
            await self.launchers[-1].fork_server.close()
            self.launchers.pop()

    def is_server(self, name: str) -> bool:
        """Not so a store behind another service, which is only ever told of the shared one."""
        services = self.framework.manifest.services
        texts = (text for each in services for text in (*each.env.values(), *each.own_env.values()))
        return not any("{{url." + name + "}}" in text for text in texts)

    async def _start_in_order(self) -> None:
        began = time.perf_counter()
        for service in self.framework.manifest.services:
            self._say(f"starting the service {service.name}")
            self.launchers.append(launcher := await self._launcher(service))
            self.shared[service.name] = await launcher.launch(launcher.fork_server.new_folder())
            self.startup_ms = (time.perf_counter() - began) * 1000

    async def _launcher(self, service: Service) -> Launcher:
        harness, folder = self._harness, self.framework.folder
        values = {f"url.{name}": instance.url for name, instance in self.shared.items()}
        values |= {"secret": self._secret, "harness_url": harness.url}
        values["installed"] = self._installed.get(service.name, "")

        @cache  # Each address is told once.
        def on_blocked(address: str) -> None:
            self._say(f"refused the service {service.name} a connection to {address!r}")

        python = self._pythons[service.name]
        ports = [harness.port, *(instance.port for instance in self.shared.values())]
        imports = Imports(python, folder, service.launcher, service.preload, harness.url, ports)
        own = {name: fill(text, values) for name, text in service.env.items()}
        server = await ForkServer.start(self.framework.manifest.env | own, imports, harness.cold)
        return Launcher(service, server, values, on_blocked)


class ProcessesWithServices(TrialProcesses):
    """A trial's workers, and the instances that they talk to."""

    def __init__(
        self, start_worker: StartWorker, services: Services, item: Item, wire: str, alone: bool
    ) -> None:
        super().__init__(start_worker)
        self._services, self._alone = services, alone
        self._kills = item.schedule.has_kills
        self._wires = {wire, item.schedule.resume_wire}
        declared = services.framework.manifest.features
        self._features = {name: declared[name] for name in item.needs if name in declared}
        self._own: dict[str, Instance] = {}
        self._folders: dict[str, Path] = {}
        """They outlast a kill, as a server's disk would."""

    async def aclose(self) -> None:
        await asyncio.gather(*(instance.child.end() for instance in self._own.values()))
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    async def check(self) -> None:
        """A framework is never blamed for a trial in which a service died unasked."""
        for instance in self._instances().values():
            await instance.check()

    def task_fields(self) -> dict[str, Any]:
        return {
            "services": {name: instance.url for name, instance in self._instances().items()},
            "service_ports": [instance.port for instance in self._instances().values()],
        }

    async def hire(
        self, variables: dict[str, str], fresh: bool = False, unrelated: bool = False
    ) -> Worker:
        """First starts whatever is not running yet, or was killed."""
        await self._services.start()
        await self.check()
        for launcher in self._services.launchers:
            await self._provide(launcher, model_url=variables["ANTHROPIC_BASE_URL"])
        return await super().hire(variables, fresh, unrelated)

    async def kill(self, planned: bool) -> None:
        await super().kill(planned)
        for instance in self._targets() if planned else ():
            await instance.child.end()
            del self._own[instance.service.name]

    def freeze(self) -> None:
        super().freeze()
        for instance in self._targets():
            instance.child.freeze()

    def pids(self) -> tuple[list[int], list[int]]:
        children = (instance.child for instance in self._instances().values())
        return super().pids()[0], [child.pid for child in children if child.alive]

    async def _provide(self, launcher: Launcher, model_url: str) -> None:
        service, name = launcher.service, launcher.service.name
        # A leg begins, so earlier output no longer counts towards the limit.
        self._instances()[name].child.write(b"")
        if name in self._own:
            return
        features = [self._features[each] for each in service.alone_for if each in self._features]
        server = self._services.is_server(name)
        apart = (service.killed and self._kills) or (server and self._alone)
        if apart or features or self._wires.intersection(service.alone_on):
            if name not in self._folders:
                self._folders[name] = launcher.fork_server.new_folder()
            env = {key: value for each in features for key, value in each.env.items()}
            self._own[name] = await launcher.launch(self._folders[name], model_url, env)
        elif server:
            self.shares_a_server = True

    def _instances(self) -> dict[str, Instance]:
        return self._services.shared | self._own

    def _targets(self) -> list[Instance]:
        return [instance for instance in self._own.values() if instance.service.killed]
