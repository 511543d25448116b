"""Runs a plan's trials side by side, and stops everything that it started."""

import asyncio
import contextlib
import tempfile
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from arena.endpoints.routes import Endpoints
from arena.endpoints.running_trial import ModelService
from arena.errors import HarnessError
from arena.history.record import History
from arena.run.canary import Canaries
from arena.run.plan import Plan, Trial
from arena.run.task import Models
from arena.run.trial import RunContext, run_trial
from arena.subjects.entry import Entry
from arena.subjects.footprint import adapter_lines, installed_bytes
from arena.subjects.subject import Subject


@dataclass(frozen=True, slots=True)
class Listener:
    say: Callable[[str], None]
    trial_ended: Callable[[dict[str, Any], History], None]
    entry_ended: Callable[[Entry, dict[str, Any]], None]
    """With what was learnt of the entry: its packages and start-up time."""


class Runner:
    def __init__(
        self,
        plan: Plan,
        service: ModelService,
        models: Models,
        listener: Listener,
        done: Container[tuple[Any, ...]] = (),
        cold: bool = False,
    ) -> None:
        self.plan, self.service, self.models, self.listener = plan, service, models, listener
        self.done, self.cold = done, cold
        self.endpoints = Endpoints()
        self.endpoints.models = sorted({*self.endpoints.models, *models.names.values()})
        self._canaries = Canaries()
        self._remaining: Counter[int] = Counter()
        self._first: dict[int, Trial] = {}
        """For each entry that has anything to run, its first such trial."""
        self._locks: dict[tuple[int, str | None], None] = {}
        """Each entry and lock that a trial needs, in order."""
        self._runtimes: dict[int, Subject] = {}
        self._begun: dict[int, asyncio.Event] = {}

    async def run(self, jobs: int) -> None:
        for trial in self._trials():
            self._remaining[id(trial.entry)] += 1
            if not trial.unsupported():
                self._first.setdefault(id(trial.entry), trial)
                self._locks[id(trial.entry), trial.entry.manifest.lock_of(trial.module)] = None
        await self.endpoints.server.start()
        url, port = self.endpoints.url(), self.endpoints.server.port
        for entry in self.plan.entries:
            self._runtimes[id(entry)] = Subject(entry, url, port, self.listener.say, self.cold)
            self._begun[id(entry)] = asyncio.Event()
        with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
            plan, trials = self.plan, self._trials()
            context = RunContext(
                self.endpoints, self.service, self.models, Path(scratch), plan.seed, plan.live
            )
            lanes = [asyncio.create_task(self._lane(trials, context)) for _ in range(jobs)]
            chores = [asyncio.create_task(self._install_ahead())]
            chores += [asyncio.create_task(self._import_ahead())] if jobs > 1 else []
            try:
                await asyncio.gather(*lanes)
            finally:
                for task in lanes + chores:
                    task.cancel()
                await asyncio.gather(*lanes, *chores, return_exceptions=True)
                await asyncio.gather(*(runtime.close() for runtime in self._runtimes.values()))
                await self.endpoints.server.close()

    def _trials(self) -> Iterator[Trial]:
        return (trial for trial in self.plan.trials() if trial.key not in self.done)

    async def _lane(self, trials: Iterator[Trial], context: RunContext) -> None:
        for trial in trials:
            key = id(trial.entry)
            self._begun[key].set()
            runtime = self._runtimes[key]
            obstacle = await self._canaries.obstacle(trial, runtime, context)
            self.listener.trial_ended(*await run_trial(trial, runtime, context, obstacle))
            self._remaining[key] -= 1
            if not self._remaining[key]:
                await self._finish(trial.entry)
            await asyncio.sleep(0)  # A trial that starts nothing never waits, even for Ctrl-C.

    async def _finish(self, entry: Entry) -> None:
        runtime = self._runtimes[id(entry)]
        facts: dict[str, Any] = {"startup_ms": runtime.startup_ms}
        facts |= {"resident_bytes": runtime.resident_bytes, "adapter_lines": adapter_lines(entry)}
        if (id(entry), None) in self._locks:
            with contextlib.suppress(HarnessError):
                facts["packages"] = (await runtime.environment()).packages
                facts["installed_bytes"] = await asyncio.to_thread(installed_bytes, entry)
        if not entry.compiled:  # These would not compare with a locked version's.
            facts |= dict.fromkeys(("startup_ms", "resident_bytes", "installed_bytes"))
        self.listener.entry_ended(entry, facts)
        await runtime.close()

    async def _install_ahead(self) -> None:
        for key, lock in self._locks:
            with contextlib.suppress(HarnessError):  # Its trials will report that.
                await self._runtimes[key].environment(lock)

    async def _import_ahead(self) -> None:
        """While one entry runs, the next imports, so that no core waits for it."""
        for current, following in pairwise(self._first):
            await self._begun[current].wait()
            trial = self._first[following]
            with contextlib.suppress(HarnessError):
                if self._remaining[following]:
                    await self._runtimes[following].fork_server(
                        (trial.module, trial.profile, trial.wire)
                    )
