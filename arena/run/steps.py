"""Plays an application's steps: each in turn, again after a kill, or twice."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arena.endpoints.nemesis import RENDEZVOUS_SECONDS, Nemesis
from arena.endpoints.race import Race
from arena.history.events import Cause, Ending, LegEnded, LegStarted
from arena.scenario.likeness import replaced
from arena.scenario.recording import Replay
from arena.scenario.schedule import RacePoint
from arena.subjects.app.processes import AppProcess, AppProcesses
from arena.subjects.credentials import MaskedCommand

_POLL_SECONDS, _BOUNDS_EVERY_SECONDS = 0.05, 1
_IDLE = 0.25
"""The share of a core below which a server that polls for work still counts as quiet."""
_KEPT_CHARACTERS = 4000

Judge = Callable[[int, int | None, str], bool]
"""Whether a step succeeded: by its number, its exit status, and the output so far."""


@dataclass(slots=True)
class _Leg:
    number: int
    cause: Cause
    process: AppProcess | None = None
    how: Ending | None = None


class StepPlayer:
    def __init__(
        self,
        nemesis: Nemesis,
        processes: AppProcesses,
        seconds: float,
        race_at: RacePoint | None = None,
        succeeded: Judge | None = None,
    ) -> None:
        self._nemesis, self._processes, self._app = nemesis, processes, processes.app
        self._trial, self._history = nemesis.trial, nemesis.trial.history
        self._seconds, self._race_at = seconds, race_at
        self._succeeded = succeeded or self._app.succeeded
        self._legs = 0
        self.step = 0
        self.output = ""
        self.statuses: list[int | None] = []
        self.exits: list[float] = []
        """When each step's own process ended, on the history's clock."""

    async def play(self) -> None:
        twice = (self._trial.item.replay or Replay()).twice
        self._nemesis.begin_leg()
        warden = asyncio.create_task(self._keep_within_bounds())
        try:
            for command in self._app.steps:
                self.step += 1
                if self.step == twice and self._race_at:
                    done = await self._race(command, self._race_at)
                else:
                    done = await self._deliver("start" if self.step == 1 else "step", command)
                if done and self.step == twice and not self._race_at:
                    await self._deliver("repeat", command)
                if not done:
                    break
        finally:
            warden.cancel()
        self._trial.interrupt("killed", "")
        await self._trial.land_calls(_BOUNDS_EVERY_SECONDS)

    async def _deliver(self, cause: Cause, command: str) -> bool:
        leg = await self._run(cause, command)
        while leg.how == "killed":
            # A queue sends nothing again that was acknowledged, so the server is on its own.
            client = leg.process
            acknowledged = client and not client.alive and self._is_success(leg, client)
            earlier = client if acknowledged and not self._app.recover else None
            await self._processes.kill(planned=True)
            await self._trial.land_calls(self._seconds)
            self._nemesis.begin_leg()
            leg = await self._run("kill", self._app.recover or command, earlier)
        return leg.how == "answer"

    async def _run(self, cause: Cause, command: str, earlier: AppProcess | None = None) -> _Leg:
        """With an `earlier` process, which has done its part, only the server is started."""
        leg = await self._begin(cause, command, earlier)
        await self._finish([leg])
        return leg

    async def _race(self, command: str, at: RacePoint) -> bool:
        race = self._nemesis.race = Race(at, self._history)
        first = await self._begin("race", command)
        if first.process:
            await self._wait([race.reached, first.process.child.exit])
            await self._settle(until=race.reached)
        if not race.reached.done():
            race.call_off()
        legs = [first]
        if first.process and not self._trial.interrupted.done():
            legs.append(second := await self._begin("race", command))
            if race.reached.done() and second.process:
                race.release(rival_ended=await self._rivals_turn(second.process))
        await self._finish(legs)
        self._nemesis.race = None
        return any(leg.how == "answer" for leg in legs)

    async def _rivals_turn(self, rival: AppProcess) -> bool:
        """Until it has ended, or has sat idle for a while, as it would behind a lock."""
        for _ in range(max(1, int(self._seconds / 2 / RENDEZVOUS_SECONDS))):
            before = self._processes.seconds_run(), len(self._history.events)
            await self._wait([rival.child.exit], RENDEZVOUS_SECONDS)
            if not rival.alive or self._was_quiet(*before, RENDEZVOUS_SECONDS):
                break
        await self._settle(held=1)
        return not rival.alive

    async def _begin(self, cause: Cause, command: str, earlier: AppProcess | None = None) -> _Leg:
        self._legs += 1
        leg, app, trial = _Leg(self._legs, cause), self._app, self._trial
        trial.budget = trial.item.limits.model_calls
        shown = MaskedCommand(app.server or "" if earlier else command).text
        now = self._history.now()
        self._history.add(LegStarted(now, leg.number, cause, leg.number, command=shown))
        if app.server and not self._processes.server:
            await self._start_server()
        if not trial.interrupted.done():
            stdin = app.stdin if self.step == 1 else ""
            leg.process = earlier or await self._processes.start(command, stdin)
        return leg

    async def _start_server(self) -> None:
        server, leg = await self._processes.start_server(), self._trial.interrupted

        def ended(status: asyncio.Future[int | None]) -> None:
            if not leg.done():
                last = _last_line(server.output)
                self._trial.interrupt("crashed", f"its server exited with {status.result()}{last}")

        server.child.exit.add_done_callback(ended)
        deadline = asyncio.create_task(self._trial.wait(self._seconds))
        while not deadline.done() and not (server.alive and self._processes.is_listening()):
            await asyncio.sleep(_POLL_SECONDS)
        if not deadline.cancel():
            self._trial.interrupt(
                "stalled", f"its server was not listening after {self._seconds:g} s"
            )

    async def _finish(self, legs: list[_Leg]) -> None:
        exits = [leg.process.child.exit for leg in legs if leg.process]
        await self._wait([asyncio.gather(*map(asyncio.shield, exits))])
        self.exits.append(self._history.now())
        if all(each.done() for each in exits):
            await self._settle()
        for leg in legs:
            self._end(leg)
        if legs[0].how != "killed":
            for process in filter(None, (leg.process for leg in legs)):
                self.output += f"{process.output}\n"
                await process.child.end()

    def _end(self, leg: _Leg) -> None:
        process, interrupted, server = leg.process, self._trial.interrupted, self._processes.server
        output = self._shown(process.output if process else "")
        if interrupted.done() or process is None:
            how, detail = interrupted.result()
        elif process.alive:
            how, detail = "stalled", f"it had not finished after {self._seconds:g} s"
        elif process.child.flooded:
            how, detail = "crashed", "it printed without end"
        else:
            self.statuses.append(status := process.child.exit.result())
            how = "answer" if self._is_success(leg, process) else "error"
            lacking = " and no sign of success" * (status == 0)
            detail = f"exit status {status}{lacking}{_last_line(output)}"
        leg.how, now = how, self._history.now()
        if how == "answer":
            self._history.add(LegEnded(now, leg.number, how, output))
        else:
            log = output + (f"\nIts server:\n{self._shown(server.output)}" if server else "")
            self._history.add(LegEnded(now, leg.number, how, None, self._shown(detail), log))

    def _is_success(self, leg: _Leg, process: AppProcess) -> bool:
        status, output = process.child.exit.result(), self.output + process.output
        if leg.cause == "kill" and self._app.recover and self.step < len(self._app.steps):
            return status == 0 or self._succeeded(self.step, status, output)
        return self._succeeded(self.step, status, output)

    async def _wait(self, ends: list[asyncio.Future[Any]], seconds: float | None = None) -> None:
        deadline = asyncio.create_task(self._trial.wait(seconds or self._seconds))
        try:
            await asyncio.wait([*ends, deadline], return_when=asyncio.FIRST_COMPLETED)
        finally:
            deadline.cancel()

    async def _settle(self, until: asyncio.Future[None] | None = None, held: int = 0) -> None:
        """A server may go on working after it has answered its client."""
        seconds, history = self._app.settle, self._history
        deadline = history.now() + self._seconds * 1000
        while self._app.server and history.now() < deadline and not (until and until.done()):
            before = self._processes.seconds_run(), len(history.events)
            if not await self._trial.wait(seconds):
                return
            if self._was_quiet(*before, seconds) and self._trial.requests_open <= held:
                return

    def _was_quiet(self, run: float, events: int, seconds: float) -> bool:
        idle = self._processes.seconds_run() - run <= seconds * _IDLE
        return idle and len(self._history.events) == events

    async def _keep_within_bounds(self) -> None:
        while True:
            await asyncio.sleep(_BOUNDS_EVERY_SECONDS)
            for each in filter(None, (*self._processes.workers, self._processes.server)):
                if each.alive and (excess := each.child.excess(self._trial.item.limits.memory_mib)):
                    self._trial.interrupt("crashed", excess)

    def _shown(self, text: str) -> str:
        placeholders = {path: name for name, path in self._processes.places.items()}
        return str(replaced(text[-_KEPT_CHARACTERS:], placeholders)).strip()


def _last_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    # Node ends a trace with its own version.
    telling = [line for line in lines[-12:] if "Error" in line or "Exception" in line]
    return f": {(telling or lines)[-1][:300]}" if lines else ""
