"""Plays an item's legs: the start, then decisions, resumes after kills, and further turns."""

import asyncio
import shutil
import uuid
from collections import deque
from pathlib import Path
from typing import Any, get_args

from arena.errors import HarnessError
from arena.history.events import (
    Blocked,
    Cause,
    ConversationBegan,
    Ending,
    Killed,
    LegEnded,
    LegStarted,
)
from arena.host.processes import resident_bytes
from arena.model.memory import MemoryModel
from arena.run.plan import Trial
from arena.run.served import converse
from arena.run.task import Models, first_task, memory_fields, model_fields
from arena.server.stage import Stage
from arena.spec.items import Reruns
from arena.workers.footprint import bytes_in
from arena.workers.runtime import Crew
from arena.workers.worker import Report, Worker

BOUNDS_EVERY_SECONDS = 0.25
SPARE_PAUSES = 4
"""Pauses allowed beyond one for each scripted call, before the run counts as stuck."""


class Scenario:
    def __init__(
        self, trial: Trial, stage: Stage, crew: Crew, url: str, state_dir: Path, models: Models
    ) -> None:
        self.trial, self.stage, self.crew, self.url = trial, stage, crew, url
        self.item, self.history = trial.item, stage.history
        self.state_dir, self.models = state_dir, models
        self.task = first_task(trial, url, state_dir, models)
        self._legs = 0
        self._pending: list[dict[str, Any]] = []

    async def play(self) -> None:
        if self.item.reruns:
            await self._rerun(self.item.reruns)
            return
        if self.item.conversations:
            await self._converse()
            return
        if self.item.tracing:
            await self._trace()
            return
        if self.item.served:
            await self._leg("start")
            await self.crew.kill(planned=False)  # The server ends with its process.
            return
        turns, kills = deque(self.item.turns), deque(self.item.kills)
        calls = sum(len(step.calls) for steps in self.item.scripts.values() for step in steps)
        pauses = calls + SPARE_PAUSES
        how = await self._leg("start")
        self.task["resume"] = True
        while True:
            if how == "killed":
                how = await self._leg("kill", message=kills.popleft().message)
            elif (
                how == "paused"
                and self.item.delivery == "message"
                and len(turns) == len(self.item.turns)
            ):
                for call in self._pending:
                    self.stage.approver.leave_undecided(call)
                await self.crew.retire()
                how = await self._leg("message", message=turns.popleft().message)
            elif how == "paused" and pauses:
                pauses -= 1
                how = await self._decide()
            elif how == "answer" and turns:
                turn = turns.popleft()
                if turn.process == "new":
                    await self.crew.retire()
                how = await self._leg("message", message=turn.message)
            else:
                return

    async def _rerun(self, reruns: Reruns) -> None:
        """In processes that serve no other trial, whose leftovers would blur what is measured."""
        await self._workers(1, fresh=True)
        began = self.history.now()
        for number in range(reruns.times + 1):
            if number and reruns.process == "unrelated":
                await self.crew.retire()
                await self._workers(1, unrelated=True)
            # The path stays the same, since a framework may write it into its prompt.
            shutil.rmtree(self.state_dir, ignore_errors=True)
            self.state_dir.mkdir(exist_ok=True)
            how = await self._leg("start", session=str(uuid.uuid4()))
            late = reruns.seconds and self.history.now() - began > reruns.seconds * 1000
            if how != "answer" or late:
                break
        await self.crew.retire()

    async def _converse(self) -> None:
        steps = self.trial.entry.manifest.memory_steps
        model = self.stage.memory_model = MemoryModel(self.item, self.history.seed, steps)
        for index, each in enumerate(self.item.conversations):
            if index:
                await self.crew.retire()
            await asyncio.sleep(each.wait)
            model.begin(index)
            session, now = str(uuid.uuid4()), self.history.now()
            self.history.add(
                ConversationBegan(now, index + 1, each.user, session, each.action, model.message)
            )
            memory = memory_fields(self.item, index, self.url)
            how = await self._leg("start", input=model.message, session=session, memory=memory)
            if how != "answer":
                return
            if reason := model.unable():
                raise HarnessError(f"the scripted model cannot use this memory: {reason}")

    async def _trace(self) -> None:
        """In a process of its own, since a provider is set for good, and flushes at exit."""
        await self._workers(1, fresh=True)
        await self._leg("start")
        await self.crew.see_out(self.item.limits.seconds * self.models.time_scale)

    async def _decide(self) -> Ending:
        delivery = self.item.delivery
        if delivery == "after_kill":
            self.history.add(Killed(self.history.now(), "pause"))
            await self.crew.kill(planned=True)
        elif "durable_approval" in self.trial.needs:
            await self.crew.retire()
        if self.item.resume_wire:
            wire = self.item.resume_wire
            self.task["model"] = model_fields(self.trial, wire, self.url, self.models)
        decisions = [self.stage.approver.decide(call) for call in self._pending]
        if delivery == "race":
            return await self._leg("race", decisions=decisions)
        how = await self._leg("decision", decisions=decisions)
        if delivery == "twice" and how == "answer":
            await self.crew.retire()
            await self._leg("repeat", decisions=decisions)
        return how

    async def _leg(self, cause: Cause, **extra: Any) -> Ending:
        """Runs one leg, or two at once for a race."""
        extra = {key: value for key, value in extra.items() if value is not None}
        self.stage.script.messages_sent += "message" in extra
        workers = await self._workers(2 if cause == "race" else 1)
        task = self.task | self.crew.task_fields() | extra
        self.stage.begin(len(workers))
        running: dict[asyncio.Future[Report], tuple[int, Worker]] = {}
        for place, worker in enumerate(workers, 1):
            self._legs += 1
            process = self.crew.hired - len(workers) + place
            warm = worker.legs > 0 or bool(self.trial.entry.command)
            now = self.history.now()
            self.history.add(
                LegStarted(now, self._legs, cause, process, extra.get("message"), warm)
            )
            worker.on_blocked = lambda address: self.history.add(
                Blocked(self.history.now(), address)
            )
            running[self._start(worker, task)] = (self._legs, worker)
        await self._await_reports(running)
        if running:
            how, detail = self.stage.interrupted.result()
            for leg, worker in running.values():
                self._end(leg, how, detail=detail, log=worker.child.log if how != "killed" else "")
            await self.crew.kill(planned=how == "killed")
        self.stage.interrupt("killed", "")
        if len(self.crew.workers) > 1 or not all(worker.alive for worker in self.crew.workers):
            await self.crew.retire()
        return self.history.final().how

    def _start(self, worker: Worker, task: dict[str, Any]) -> asyncio.Future[Report]:
        if self.item.served is None:
            return worker.run(task)
        return asyncio.create_task(converse(self.item.served, self.stage, worker, task))

    async def _workers(self, wanted: int, **origin: bool) -> list[Worker]:
        variables = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url}
        while len(self.crew.workers) < wanted:
            await self.crew.hire(variables, **origin)
        return list(self.crew.workers)

    async def _await_reports(
        self, running: dict[asyncio.Future[Report], tuple[int, Worker]]
    ) -> None:
        """Until each leg has reported, or the stage is interrupted."""
        seconds = self.item.limits.seconds * self.models.time_scale
        interrupted = self.stage.interrupted
        watchdog = asyncio.create_task(self._watch(seconds))
        try:
            while running and not interrupted.done():
                waited: list[asyncio.Future[Any]] = [*running, interrupted]
                await asyncio.wait(waited, return_when=asyncio.FIRST_COMPLETED)
                for report in [each for each in running if each.done() and not interrupted.done()]:
                    self._record(*running.pop(report), report.result())
                    self.stage.racers = max(0, self.stage.racers - 1)
        finally:
            watchdog.cancel()
            if self.item.served:  # The client stops, and records what has arrived.
                for report in running:
                    report.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    async def _watch(self, seconds: float) -> None:
        # Most legs end within this first sleep, and so never pay for a look at the scheduler.
        head_start = min(seconds, 0.25)
        await asyncio.sleep(head_start)
        warden = asyncio.create_task(self._keep_within_bounds())
        try:
            if await self.stage.wait(seconds - head_start):
                self.stage.interrupt("stalled", f"it had not finished after {seconds:g} s")
        finally:
            warden.cancel()

    async def _keep_within_bounds(self) -> None:
        while True:
            for worker in self.crew.workers:
                if worker.alive and (excess := worker.child.excess(self.item.limits.memory_mib)):
                    self.stage.interrupt("crashed", excess)
            await asyncio.sleep(BOUNDS_EVERY_SECONDS)

    def _record(self, leg: int, worker: Worker, report: Report) -> None:
        how = next((each for each in get_args(Ending) if each in report), None)
        if how == "answer":
            self._end(leg, how, answer=report["answer"], claimed=report.get("usage"))
        elif how == "paused" and _are_calls(report["paused"]):
            self._pending = report["paused"]
            self._end(leg, how)
        elif "serving" in report:
            self._end(leg, "broken", detail="run() returned a Serving, but the item is not served")
        elif how is None or how == "paused":
            self._end(
                leg, "crashed", detail="it paused without a list of the calls that await a decision"
            )
        else:
            log = report.get("trace") or worker.child.log
            self._end(leg, how, detail=str(report[how])[:2000], log=log)

    def _end(self, leg: int, how: Ending, **details: Any) -> None:
        now = self.history.now()
        stored = bytes_in(self.state_dir) if self.item.kills or how == "paused" else 0
        if self.item.reruns and self.crew.workers and self.crew.workers[0].alive:
            details["resident_bytes"] = resident_bytes(self.crew.workers[0].child.pid)
        self.history.add(LegEnded(now, leg, how, state_bytes=stored, **details))


def _are_calls(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)
