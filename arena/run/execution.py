"""Plays a plan into a run folder."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.history.record import History
from arena.model.mock import Mock, ModelService
from arena.model.names import MOCK_MODELS, REASONING_MODELS
from arena.run import yardsticks
from arena.run.description import check_unchanged, describe_run, unchecked
from arena.run.expectations import mark_expected
from arena.run.folder import RUN, RunFolder, TrialRecord, TrialWriter, key_of
from arena.run.interruption import Interrupter
from arena.run.plan import Plan, Precedent
from arena.run.runner import Listener, Runner
from arena.run.sittings import sitting
from arena.run.tally import Tally
from arena.run.task import Models
from arena.subjects.entry import Entry


class Progress(NamedTuple):
    say: Callable[[str], None]
    tally: Callable[[str], None]
    """After each trial. Each line outdates the one before."""

    @classmethod
    def to(cls, listener: Callable[[str], None] | None) -> Self:
        return cls(listener or (lambda _: None), listener or (lambda _: None))


class Execution:
    """Against the scripted model. Live mode extends it."""

    def __init__(
        self,
        plan: Plan,
        progress: Progress,
        jobs: int | None,
        time_scale: float | None = None,
        interrupter: Interrupter | None = None,
    ) -> None:
        self.plan, self.progress, self.jobs = plan, progress, jobs or 2 * _cores()
        like = plan.like or Precedent({}, {}, {})
        reasoning = REASONING_MODELS | like.reasoning_models
        self.models = Models(MOCK_MODELS | like.models, time_scale or 1, reasoning)
        self.service: ModelService = Mock()
        self.interrupter = interrupter or Interrupter()

    def open(self, out: Path | None, resume: bool = False) -> RunFolder:
        plan = self.plan = with_feature_locks(self.plan, self.progress.say)
        info = describe_run(plan, self.models, sum(1 for _ in plan.trials()))
        info["jobs"] = self.jobs
        if resume and (out is None or (out / RUN).exists()):
            folder = RunFolder.open(out)
            check_unchanged(folder.info, info, str(folder.path))
            if note := unchecked([folder.info, info]):
                self.progress.say(f"{folder.path}: {note}")
            if "jobs" in folder.info:
                folder.info["jobs"] = max(folder.info["jobs"], self.jobs)
            return folder
        items = {(a.name, i.id): i for a in plan.arenas for i in a.items if plan.selects(i)}
        return RunFolder.create(out, info, items)

    def play(self, folder: RunFolder, cold: bool = False) -> BaseException | None:
        """The trials that the folder lacks. Returns what stopped them early, if anything did."""
        with contextlib.closing(TrialWriter(folder)) as writer:
            done = {key_of(line) for line in folder.trials()}
            total = folder.info["plan"]["trials"] - len(done)
            self.progress.say(f"Running {total} trial{'s' * (total != 1)} into {folder.path}")
            listener = self._listener(folder, writer, done)
            runner = Runner(self.plan, self.service, self.models, listener, done, cold)
            try:
                with sitting(folder, self.plan):
                    self.interrupter.run(lambda: self._run(runner))
                    self._take_yardsticks(folder)
            except KeyboardInterrupt:
                return KeyboardInterrupt("Interrupted")
        return None

    async def _run(self, runner: Runner) -> None:
        await runner.run(self.jobs)

    def _take_yardsticks(self, folder: RunFolder) -> None:
        if plan := yardsticks.missing(self.plan, folder.info, folder.trials()):
            self.progress.say("measuring baseline on the others' wires, for the ratios")
            keep = partial(yardsticks.keep, folder.info)
            listener = Listener(self.progress.say, lambda line, _: keep(line), lambda *_: None)
            runner = Runner(plan, self.service, self.models, listener)
            self.interrupter.run(lambda: runner.run(yardsticks.JOBS))
            folder.save_info()

    def _listener(self, folder: RunFolder, writer: TrialWriter, done: set[Any]) -> Listener:
        known = {entry.name: entry.framework.expectations for entry in self.plan.entries}
        tally = Tally(t.entry for t in self.plan.trials() if t.key not in done)

        def trial_ended(line: TrialRecord, history: History) -> None:
            mark_expected(line, history, known[line["framework"]])
            writer.add(line, history)
            if harm := tally.add(line):
                self.progress.say(harm)
            self.progress.tally(tally.now)

        def entry_ended(entry: Entry, facts: dict[str, Any]) -> None:
            for described in folder.info["frameworks"]:
                if (described["name"], described["version"]) == (entry.name, entry.version):
                    described |= {key: value for key, value in facts.items() if value is not None}
            folder.save_info()
            self.progress.say(tally.finished(entry))

        return Listener(self.progress.say, trial_ended, entry_ended)


def run_plan(plan: Plan, out: Path | None, jobs: int | None, progress: Progress) -> RunFolder:
    """With no scorecard, for a caller that reads the trials itself."""
    execution = Execution(plan, progress, jobs)
    folder = execution.open(out)
    if stop := execution.play(folder):
        raise stop
    return folder


def with_feature_locks(plan: Plan, say: Callable[[str], None]) -> Plan:
    """Makes those that the trials of another release need."""
    if not any(entry.untried or entry.earlier for entry in plan.entries):
        return plan
    from arena.subjects import releases

    needed: dict[int, set[str]] = {id(entry): set() for entry in plan.entries}
    for trial in plan.trials():
        if not trial.unsupported() and (lock := trial.entry.manifest.lock_of(*trial.modules)):
            needed[id(trial.entry)].add(lock)

    def locked(entry: Entry, names: set[str]) -> Entry:
        earlier = entry.earlier and locked(entry.earlier, names)
        return replace(releases.with_feature_locks(entry, names, say), earlier=earlier)

    return replace(plan, entries=tuple(locked(each, needed[id(each)]) for each in plan.entries))


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return min(8, len(usable(0)) if usable else os.cpu_count() or 1)
