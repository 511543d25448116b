"""Runs one leg: hands its task to a process, watches the bounds, and records how it ended."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, get_args

from arena.endpoints.nemesis import RENDEZVOUS_SECONDS, Nemesis
from arena.endpoints.race import Race
from arena.history.events import Blocked, Cause, Ending, LegEnded, LegStarted
from arena.host.processes import resident_bytes, seconds_run
from arena.scenario.schedule import RacePoint
from arena.subjects.containment import model_variables
from arena.subjects.footprint import bytes_in
from arena.subjects.subject import TrialProcesses
from arena.subjects.worker import Report, Worker

BOUNDS_EVERY_SECONDS = 0.25
RIVAL_ROUNDS = 3
"""A rival that spins on a lock looks like one at work, so the wait for it must end."""

Client = Callable[[Worker, dict[str, Any]], Coroutine[Any, Any, Report]]
Running = dict[asyncio.Future[Report], tuple[int, Worker]]
"""Each leg in progress, with its number."""


class Legs:
    def __init__(
        self,
        nemesis: Nemesis,
        processes: TrialProcesses,
        url: str,
        state_dir: Path,
        seconds: float,
    ) -> None:
        self.nemesis, self.processes, self.url, self.state_dir = nemesis, processes, url, state_dir
        self.trial = nemesis.trial
        self.item, self.history, self.seconds = self.trial.item, self.trial.history, seconds
        self.pending: list[dict[str, Any]] = []
        """The calls at which the latest pause waits."""
        self.client: Client | None = None
        """Speaks to the subject for the length of a leg, in place of waiting for its report."""
        self._count = 0

    async def run(
        self, cause: Cause, task: dict[str, Any], race_at: RacePoint | None = None
    ) -> Ending:
        """With `race_at`, a second process gets the same task while the first is held there."""
        workers = await self.workers(2 if race_at else 1)
        added = self.processes.task_fields()
        ports = [*task.get("ports", ()), *added.get("ports", ())]
        task = task | added | ({"ports": ports} if ports else {})
        self.nemesis.begin_leg(race_at)
        running = self._begin(cause, task, workers[0])
        if race := self.nemesis.race:
            await self._await_reports(running, until=race.reached)
            if not self.trial.interrupted.done():
                await self._send_rival(race, running, task, workers[1])
        await self._await_reports(running)
        await self.nemesis.canceller.watch()
        if running:
            how, detail = self.trial.interrupted.result()
            for leg, worker in running.values():
                self._end(leg, how, detail=detail, log=worker.child.log if how != "killed" else "")
            await self.processes.kill(planned=how == "killed")
        self.trial.interrupt("killed", "")
        await self.trial.land_calls(self.seconds)
        if len(self.processes.workers) > 1 or not all(
            worker.alive for worker in self.processes.workers
        ):
            await self.processes.retire()
        return self.history.final().how

    def _begin(self, cause: Cause, task: dict[str, Any], worker: Worker) -> Running:
        self._count += 1
        process = (
            self.processes.hired
            - len(self.processes.workers)
            + self.processes.workers.index(worker)
            + 1
        )
        warm, now = worker.legs > 0 or self.history.agent, self.history.now()
        self.history.add(LegStarted(now, self._count, cause, process, task.get("message"), warm))
        worker.on_blocked = lambda address: self.history.add(Blocked(self.history.now(), address))
        return {self._start(worker, task): (self._count, worker)}

    async def _send_rival(
        self, race: Race, running: Running, task: dict[str, Any], worker: Worker
    ) -> None:
        started = self._begin("race", task, worker)
        running |= started
        if not race.reached.done():
            return race.call_off()
        (report,) = started
        turn = asyncio.create_task(self._rivals_turn(report, worker))
        try:
            await self._await_reports(running, until=turn)
        finally:
            turn.cancel()
        return race.release(rival_ended=report.done())

    async def _rivals_turn(self, report: asyncio.Future[Report], worker: Worker) -> None:
        """Until it has ended, or has sat idle for a while, as it would behind a lock."""
        patience = min(RENDEZVOUS_SECONDS, self.seconds / (RIVAL_ROUNDS + 1))
        for _ in range(RIVAL_ROUNDS):
            before = seconds_run(worker.child.pid)
            await self.trial.wait(patience, report.done)
            if report.done() or seconds_run(worker.child.pid) - before < patience / 2:
                return

    def _start(self, worker: Worker, task: dict[str, Any]) -> asyncio.Future[Report]:
        if self.client is None:
            return worker.run(task)
        return asyncio.create_task(self.client(worker, task))

    async def workers(self, wanted: int, **origin: bool) -> list[Worker]:
        while len(self.processes.workers) < wanted:
            await self.processes.hire(model_variables(self.url), **origin)
        return list(self.processes.workers)

    async def _await_reports(
        self, running: Running, until: asyncio.Future[None] | None = None
    ) -> None:
        """Until each leg has reported, or the trial is interrupted."""
        interrupted = self.trial.interrupted
        stops: list[asyncio.Future[Any]] = [interrupted, *filter(None, [until])]
        # Most legs end before this, and so never pay for a task or a look at the scheduler.
        head_start, watchdog = min(self.seconds, 0.25), list[asyncio.Task[None]]()
        timer = asyncio.get_running_loop().call_later(
            head_start, lambda: watchdog.append(asyncio.create_task(self._watch(head_start)))
        )
        try:
            while running and not any(each.done() for each in stops):
                await asyncio.wait([*running, *stops], return_when=asyncio.FIRST_COMPLETED)
                for report in [each for each in running if each.done() and not interrupted.done()]:
                    self._record(*running.pop(report), report.result())
        finally:
            (watchdog[0] if watchdog else timer).cancel()
            if self.client:  # It stops, and records what has arrived.
                for report in running:
                    report.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    async def _watch(self, head_start: float) -> None:
        seconds, warden = self.seconds, asyncio.create_task(self._keep_within_bounds())
        try:
            if await self.trial.wait(seconds - head_start):
                self.trial.interrupt("stalled", f"it had not finished after {seconds:g} s")
        finally:
            warden.cancel()

    async def _keep_within_bounds(self) -> None:
        while True:
            for worker in self.processes.workers:
                if worker.alive and (excess := worker.child.excess(self.item.limits.memory_mib)):
                    self.trial.interrupt("crashed", excess)
            await asyncio.sleep(BOUNDS_EVERY_SECONDS)

    def _record(self, leg: int, worker: Worker, report: Report) -> None:
        how = next((each for each in get_args(Ending) if each in report), None)
        if how == "answer":
            self._end(leg, how, answer=report["answer"], claimed=_figures(report))
        elif how == "paused" and _are_calls(report["paused"]):
            self.pending = report["paused"]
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
        stored = bytes_in(self.state_dir) if self.item.schedule.kills or how == "paused" else 0
        if self.item.reruns and self.processes.workers and self.processes.workers[0].alive:
            details["resident_bytes"] = resident_bytes(self.processes.workers[0].child.pid)
        self.history.add(LegEnded(now, leg, how, state_bytes=stored, **details))


def _are_calls(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _figures(report: Report) -> dict[str, Any] | None:
    usage = report.get("usage")
    return usage if isinstance(usage, dict) else None
