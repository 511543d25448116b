"""The one run in which an application's effects really happen."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.endpoints.nemesis import Nemesis
from arena.endpoints.routes import Endpoints
from arena.endpoints.running_trial import RunningTrial
from arena.endpoints.witness import Witness
from arena.history.record import History
from arena.record.models import ProviderModel, Script, ScriptModel, Upstreams
from arena.record.recorder import Recorder
from arena.record.services import Service
from arena.run.steps import StepPlayer
from arena.scenario.items import Item, Limits
from arena.subjects.app.enclosure import Enclosure, first_that_holds
from arena.subjects.app.installation import Installation
from arena.subjects.app.processes import AppProcesses
from arena.subjects.app.secrets import Secrets
from arena.subjects.app.subject import ENCLOSURES
from arena.subjects.fork_server import ForkServer

LIMITS = Limits(model_calls=200, seconds=1800)
"""For each step. They stop an application that loops from spending without end."""
LONG_SETTLE = 2.0
_BROKEN = (None, 1, 126, 127)
"""Statuses that no step means as a signal, as one may mean 3 as "waiting for approval"."""


@dataclass(slots=True)
class RealRun:
    installation: Installation
    source: Script | Upstreams
    services: Sequence[Service]
    secrets: Secrets
    history: History = field(default_factory=lambda: History("", live=True, agent=True))
    recorder: Recorder = field(init=False)
    steps: StepPlayer = field(init=False)
    places: dict[str, str] = field(init=False)
    began: bool = False

    async def play(self, on_start: Callable[[], None], echo: Callable[[str], None]) -> None:
        """What it has seen stays, however it ends."""
        installation, endpoints = self.installation, Endpoints()
        app, folder = installation.app, installation.folder
        async with contextlib.AsyncExitStack() as stack:
            server = await ForkServer.start({})
            stack.push_async_callback(server.close)
            await first_that_holds(ENCLOSURES, server)  # Or it could never be replayed.
            await endpoints.server.start()
            stack.push_async_callback(endpoints.server.close)
            original = server.new_folder() / "original"
            processes = AppProcesses(installation, server, Enclosure, folder, original, echo=echo)
            stack.push_async_callback(processes.aclose)
            item = Item("record", "", (), limits=LIMITS)
            nemesis = Nemesis(trial := RunningTrial(item, folder, self.history, processes))
            nemesis.model = self.recorder = self._recorder(nemesis)
            nemesis.watchers = [witness := Witness(trial, app, self.recorder)]
            endpoints.trials[trial.token] = nemesis
            ports = await stack.enter_async_context(witness.services())
            await processes.open(endpoints.url(trial.token), ports, app.services, lambda _: None)
            self.steps = StepPlayer(nemesis, processes, LIMITS.seconds, succeeded=self._succeeded)
            self.places, self.began = processes.places, True
            on_start()
            await self.steps.play()

    def _recorder(self, nemesis: Nemesis) -> Recorder:
        source, trial = self.source, nemesis.trial
        if isinstance(source, Script):
            return Recorder(nemesis, ScriptModel(trial, source), self.services, None, self.secrets)
        return Recorder(nemesis, ProviderModel(trial, source), self.services, source, self.secrets)

    def _succeeded(self, step: int, status: int | None, output: str) -> bool:
        app = self.installation.app
        if step == len(app.steps):
            return app.succeeded(step, status, output)
        return status not in _BROKEN and (status or 0) >= 0
