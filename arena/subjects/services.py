"""An entry's services: started once for all its trials, and again for one that needs its own."""

import asyncio
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from arena.errors import HarnessError, UsageError
from arena.host import processes
from arena.load.files import read_text
from arena.subjects.containment import worker_variables
from arena.subjects.environments import Environment, ensure_environment
from arena.subjects.fork_server import ForkServer, Seed
from arena.subjects.manifest import FeatureSupport, Framework
from arena.subjects.service_tables import Service, fill
from arena.subjects.services_launch import Instance, Launcher, run_installer


class Services:
    def __init__(
        self, framework: Framework, root_url: str, port: int, say: Callable[[str], None], cold: bool
    ) -> None:
        self._framework, self._root_url, self._port = framework, root_url, port
        self._say, self._cold = say, cold
        self._secret = secrets.token_hex(16)
        self._pythons: dict[str, Path] = {}
        self._installed: dict[str, str] = {}
        self._starting: asyncio.Task[None] | None = None
        self._blocked: set[str] = set()
        self.launchers: list[Launcher] = []
        self.shared: dict[str, Instance] = {}
        self.startup_ms = 0.0

    async def install(self, environment: Environment) -> dict[str, str]:
        """Given the framework's environment. Returns the versions in others, as SERVICE/NAME."""
        framework, packages = self._framework, dict[str, str]()
        for service in framework.manifest.services:
            name, own = f"{framework.name}-{service.name}", environment
            if service.installer:
                script = framework.folder / service.installer
                self._installed[service.name] = await run_installer(script, name)
            if service.requirements:
                lock = _read_lock(framework.folder / service.requirements)
                own = await ensure_environment(name, lock, framework.manifest.python, self._say)
                packages |= {f"{service.name}/{key}": value for key, value in own.packages.items()}
            self._pythons[service.name] = own.python
        return packages

    async def start(self) -> None:
        """Once only: after a failure, every trial gets the same cause."""
        if self._starting is None:
            self._starting = asyncio.create_task(self._start_in_order())
        await asyncio.shield(self._starting)

    async def close(self) -> None:
        if self._starting:
            self._starting.cancel()
            await asyncio.gather(self._starting, return_exceptions=True)
        while self.launchers:
            await self.launchers[-1].nursery.close()
            self.launchers.pop()

    def is_server(self, name: str) -> bool:
        """Not so a store behind another service, which is only ever told of the shared one."""
        services = self._framework.manifest.services
        texts = (text for each in services for text in (*each.env.values(), *each.own_env.values()))
        return not any("{{url." + name + "}}" in text for text in texts)

    async def _start_in_order(self) -> None:
        began = time.perf_counter()
        for service in self._framework.manifest.services:
            self._say(f"starting the service {service.name}")
            self.launchers.append(launcher := await self._launcher(service))
            self.shared[service.name] = await launcher.launch(launcher.new_folder())
            self.startup_ms = (time.perf_counter() - began) * 1000

    async def _launcher(self, service: Service) -> Launcher:
        values = {f"url.{name}": instance.url for name, instance in self.shared.items()}
        values |= {"secret": self._secret, "harness_url": self._root_url}
        values["installed"] = self._installed.get(service.name, "")
        python, switches = self._pythons[service.name], self._framework.manifest.env

        def variables(scratch: Path) -> dict[str, str]:
            own = {name: fill(text, values) for name, text in service.env.items()}
            return worker_variables(python, scratch, self._root_url) | switches | own

        def on_blocked(address: str) -> None:
            message = f"refused the service {service.name} a connection to {address!r}"
            if message not in self._blocked:
                self._blocked.add(message)
                self._say(message)

        ports = [self._port, *(instance.port for instance in self.shared.values())]
        folder = self._framework.folder
        seed = Seed(python, variables, ports, folder, service.launcher, service.preload)
        return Launcher(service, await ForkServer.start(seed, self._cold), values, on_blocked)


class TrialServices:
    """The instances that one trial talks to."""

    def __init__(
        self,
        services: Services,
        kills: bool,
        wires: Collection[str | None],
        features: Mapping[str, FeatureSupport],
        alone: bool = False,
    ) -> None:
        self._services, self._kills, self._wires = services, kills, wires
        self._features, self._alone = features, alone
        self._own: dict[str, Instance] = {}
        self._folders: dict[str, Path] = {}
        """They outlast a kill, as a server's disk would."""
        self._shared_servers: set[str] = set()

    @property
    def instances(self) -> dict[str, Instance]:
        return self._services.shared | self._own

    @property
    def shares_a_server(self) -> bool:
        """Whether playing the trial `alone` would part it from other trials."""
        return bool(self._shared_servers)

    async def start(self, model_url: str) -> None:
        """Before a leg: starts whatever is not running yet, or was killed."""
        await self._services.start()
        await self.check()
        for launcher in self._services.launchers:
            service, name = launcher.service, launcher.service.name
            # A leg begins, so earlier output no longer counts towards the limit.
            self.instances[name].child.write(b"")
            on_its_wire = any(wire in self._wires for wire in service.alone_on)
            features = [self._features[n] for n in service.alone_for if n in self._features]
            server = self._services.is_server(name)
            apart = (service.killed and self._kills) or (server and self._alone)
            if name not in self._own and (on_its_wire or features or apart):
                if name not in self._folders:
                    self._folders[name] = launcher.new_folder()
                env = {key: value for each in features for key, value in each.env.items()}
                self._own[name] = await launcher.launch(self._folders[name], model_url, env)
            if server and name not in self._own:
                self._shared_servers.add(name)

    async def check(self) -> None:
        """A framework is never blamed for a trial in which a service died unasked."""
        for instance in self.instances.values():
            await instance.check()

    def freeze(self) -> None:
        for instance in self._targets():
            instance.child.freeze()

    async def kill(self) -> None:
        for instance in self._targets():
            await instance.kill()
            del self._own[instance.service.name]

    async def close(self) -> None:
        await asyncio.gather(*(instance.kill() for instance in self._own.values()))
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def seconds_starved(self) -> float:
        living = (instance.child.pid for instance in self.instances.values() if instance.alive)
        return sum(map(processes.seconds_starved, living))

    def _targets(self) -> list[Instance]:
        return [instance for instance in self._own.values() if instance.service.killed]


def _read_lock(path: Path) -> str:
    try:
        return read_text(path)
    except UsageError as error:
        raise HarnessError(str(error)) from None
