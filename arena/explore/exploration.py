"""Searches each subject in turn, and stops everything that it started."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from arena.adapter.task import WIRES
from arena.endpoints.routes import Endpoints
from arena.explore.bench import Bench
from arena.explore.causes import Cause
from arena.explore.folder import ExplorationFolder, described
from arena.explore.repertoire import Repertoire
from arena.explore.search import Search
from arena.explore.slots import Slots
from arena.load.arenas import bundled_arenas, load_arena
from arena.run.description import describe_run
from arena.run.execution import Execution
from arena.run.folder import RunFolder
from arena.run.plan import Plan
from arena.run.sittings import sitting
from arena.run.state_folders import StateFolders
from arena.run.trial import RunContext
from arena.scenario.items import Arena
from arena.subjects.entry import locked_entry
from arena.subjects.factory import subject_for
from arena.subjects.frameworks import bundled_frameworks, load_framework
from arena.subjects.subject import Harness

CONTROL = "baseline"


class Explorer:
    def __init__(
        self, execution: Execution, trials: int, on_cause: Callable[[dict[str, Any]], None]
    ) -> None:
        """The execution's plan names the subjects and the settings. Its items are not played."""
        self._execution, self._trials, self._on_cause = execution, trials, on_cause
        self._progress, self._slots = execution.progress, Slots(execution.jobs)
        self._repertoires = [Repertoire(each, execution.plan) for each in execution.plan.entries]
        self._searches: list[Search] = []

    def open(self, out: Path | None) -> ExplorationFolder:
        plan = replace(self._execution.plan, arenas=())
        return ExplorationFolder(
            RunFolder.create(out, describe_run(plan, self._execution.models, 0), {})
        )

    def play(self, folder: ExplorationFolder, cold: bool) -> None:
        """Whatever ends it, what was found until then is saved."""
        finished = False
        folder.save_summary(self._searches, self._trials, finished)
        try:
            with sitting(folder.run, self._execution.plan):
                self._execution.interrupter.run(lambda: self._run(folder, cold))
            finished = True
        finally:
            folder.save_summary(self._searches, self._trials, finished)

    async def _run(self, folder: ExplorationFolder, cold: bool) -> None:
        execution, plan = self._execution, self._execution.plan
        endpoints = Endpoints(execution.models.names.values())
        async with contextlib.AsyncExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
            folders = StateFolders(Path(stack.enter_context(scratch)))
            await endpoints.server.start()
            stack.push_async_callback(endpoints.server.close)
            harness = Harness(endpoints.url(), endpoints.server.port, self._progress.say, cold)
            context = RunContext(endpoints, execution.service, execution.models, folders, plan.seed)
            careful = locked_entry(load_framework(bundled_frameworks()[CONTROL]))
            anything = Plan((careful,), (), profiles=("tuned",), wires=WIRES)
            control = await stack.enter_async_context(
                self._bench(Repertoire(careful, anything), harness, context)
            )
            for repertoire in self._repertoires:
                async with self._bench(repertoire, harness, context) as bench:
                    await self._search(Search(bench, control, plan.seed, _bundled), folder)

    @contextlib.asynccontextmanager
    async def _bench(
        self, repertoire: Repertoire, harness: Harness, context: RunContext
    ) -> AsyncIterator[Bench]:
        bench = Bench(subject_for(repertoire.entry, harness), repertoire, context, self._slots)
        try:
            yield bench
        finally:
            await bench.close()

    async def _search(self, search: Search, folder: ExplorationFolder) -> None:
        entry = search.bench.entry
        name = f"{entry.name} {entry.version}".strip()

        def keep(cause: Cause) -> None:
            folder.add(cause)
            folder.save_summary(self._searches, self._trials, finished=False)
            self._on_cause(described(cause))

        def tally() -> None:
            new = sum(cause.status == "new" for cause in search.causes)
            known = sum(cause.status == "known" for cause in search.causes)
            done = f"[{search.verdicts.total()}/{self._trials}]"
            self._progress.tally(f"{done} {name}: {new} new causes, {known} known")

        self._progress.say(f"Exploring {name} into {folder.path}")
        self._searches.append(search)
        search.on_cause, search.bench.on_trial = keep, tally
        await search.run(self._trials)
        for each in folder.run.info["frameworks"]:
            if (each["name"], each["version"]) == (entry.name, entry.version):
                facts = await search.bench.subject.facts()
                each |= {key: value for key, value in facts.items() if value is not None}


@cache
def _bundled() -> list[Arena]:
    return [load_arena(folder) for folder in bundled_arenas().values()]
