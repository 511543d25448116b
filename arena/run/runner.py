"""Runs a plan's trials side by side, and stops everything that it started."""

import asyncio
import contextlib
import tempfile
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from arena.endpoints.routes import Endpoints
from arena.errors import HarnessError
from arena.history.record import History
from arena.judge.verdict import Judgement
from arena.model.mock import ModelService
from arena.run.canary import Canaries
from arena.run.plan import Plan, Trial
from arena.run.state_folders import StateFolders
from arena.run.task import Models
from arena.run.trial import RunContext, run_trial
from arena.subjects.entry import Entry
from arena.subjects.factory import subject_for
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Harness, Subject, WorkerKind


@dataclass(frozen=True, slots=True)
class Listener:
    say: Callable[[str], None]
    trial_ended: Callable[[dict[str, Any], History], None]
    entry_ended: Callable[[Entry, dict[str, Any]], None]
    """With what was learnt of the entry: its packages and start-up time."""


@dataclass(slots=True)
class _Progress:
    """Of one entry."""

    subject: Subject
    remaining: int = 0
    kinds: dict[WorkerKind, None] = field(default_factory=dict)
    """The workers that its trials need, in order."""
    begun: asyncio.Event = field(default_factory=asyncio.Event)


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
        self.endpoints = Endpoints(models.names.values())
        self._canaries = Canaries()
        self._entries: dict[int, _Progress] = {}

    async def run(self, jobs: int) -> None:
        await self.endpoints.server.start()
        url, port = self.endpoints.url(), self.endpoints.server.port
        harness = Harness(url, port, self.listener.say, self.cold)
        for trial in self._trials():
            if id(trial.entry) not in self._entries:
                self._entries[id(trial.entry)] = _Progress(subject_for(trial.entry, harness))
            progress = self._entries[id(trial.entry)]
            progress.remaining += 1
            if not trial.unsupported() and trial.kind not in progress.kinds:
                progress.kinds[trial.kind] = None
                progress.subject.expect(trial.kind)
        with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
            plan, trials, folders = self.plan, self._trials(), StateFolders(Path(scratch))
            plain_tasks = SharedWork[Judgement]()
            context = RunContext(
                self.endpoints,
                self.service,
                self.models,
                folders,
                plan.seed,
                plan.live,
                plain_tasks,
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
                await plain_tasks.stop()
                await asyncio.gather(*(each.subject.close() for each in self._entries.values()))
                await self.endpoints.server.close()

    def _trials(self) -> Iterator[Trial]:
        return (trial for trial in self.plan.trials() if trial.key not in self.done)

    async def _lane(self, trials: Iterator[Trial], context: RunContext) -> None:
        for trial in trials:
            progress = self._entries[id(trial.entry)]
            progress.begun.set()
            subject = progress.subject
            obstacle = await self._canaries.obstacle(trial, subject, context)
            self.listener.trial_ended(*await run_trial(trial, subject, context, obstacle))
            progress.remaining -= 1
            if not progress.remaining:
                self.listener.entry_ended(subject.entry, await subject.facts())
                await subject.close()
            await asyncio.sleep(0)  # A trial that starts nothing never waits, even for Ctrl-C.

    async def _install_ahead(self) -> None:
        for progress in self._entries.values():
            for kind in progress.kinds:
                with contextlib.suppress(HarnessError):  # Its trials will report that.
                    await progress.subject.install(kind)

    async def _import_ahead(self) -> None:
        """While one entry runs, the next imports, so that no core waits for it."""
        for current, following in pairwise(each for each in self._entries.values() if each.kinds):
            await current.begun.wait()
            with contextlib.suppress(HarnessError):
                if following.remaining:
                    await following.subject.preload(next(iter(following.kinds)))
