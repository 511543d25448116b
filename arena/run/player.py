"""Plays a schedule's legs: the start, then decisions, resumes after kills, and further messages."""

import shutil
import uuid
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any

from arena.history.events import Cancelled, Cause, Deployed, Ending, Killed
from arena.run import deploying
from arena.run.driver import Driver, Play
from arena.run.legs import Legs
from arena.run.plan import Trial
from arena.run.task import Models, first_task, model_fields
from arena.scenario.items import Reruns
from arena.scenario.schedule import RacePoint

SPARE_PAUSES = 4
"""Pauses allowed beyond one for each scripted call, before the run counts as stuck."""


class Player:
    def __init__(self, trial: Trial, legs: Legs, models: Models, race_at: RacePoint | None) -> None:
        self.trial, self.legs, self.processes = trial, legs, legs.processes
        self.url, self.state_dir = legs.url, legs.state_dir
        self.task = first_task(trial, self.url, self.state_dir, models)
        self._running, self._schedule = legs.trial, trial.item.schedule
        self._models, self._race_at = models, race_at
        self._deploy, self._tools = self._schedule.deploy, self.task["tools"]
        if self._deploy:
            self.task["tools"] = deploying.tools_before(self._deploy, self._tools)

    async def play(self, drivers: Sequence[Driver[Any]]) -> None:
        reruns = self.trial.item.reruns
        play: Play = partial(self._rerun, reruns, drivers) if reruns else self._follow_schedule
        for driver in drivers:
            driver.prepare(self)
            play = partial(driver.play, self, play)
        await play()

    async def leg(self, cause: Cause, **extra: Any) -> Ending:
        extra = {key: value for key, value in extra.items() if value is not None}
        if cause != "start":
            await self._deploy_once()
        self._running.messages_sent += "message" in extra
        race_at = self._race_at if cause == "race" else None
        return await self.legs.run(cause, self.task | extra, race_at)

    async def _deploy_once(self) -> None:
        deploy, self._deploy, history = self._deploy, None, self._running.history
        if deploy:
            await self.processes.deploy()
            self.task |= deploying.task_after(deploy, self._tools)
            history.add(Deployed(history.now(), deploying.in_words(deploy, self.trial.entry)))

    async def _follow_schedule(self) -> None:
        turns, kills = deque(self._schedule.turns), deque(self._schedule.kills)
        pauses = sum(len(step.calls) for step in self.trial.item.steps) + SPARE_PAUSES
        writes_instead = self._schedule.delivery == "message"
        cancel, history = self._schedule.cancel, self._running.history
        how = await self.leg("start")
        self.task["resume"] = True
        while True:
            if how == "killed":
                message = kills.popleft().message
                resume = message is not None or not self.trial.restarted
                how = await self.leg("kill", message=message, resume=resume)
            elif cancel and history.of(Cancelled) and how in ("answer", "paused", "error"):
                how, cancel = await self.leg("message", message=cancel.message), None
            elif how == "paused" and writes_instead and len(turns) == len(self._schedule.turns):
                for call in self.legs.pending:
                    self._running.approver.leave_undecided(call)
                await self.processes.retire()
                how = await self.leg("message", message=turns.popleft().message)
            elif how == "paused" and pauses:
                pauses -= 1
                how = await self._decide()
            elif turns and (how == "answer" or (how == "error" and turns[0].after_error)):
                turn = turns.popleft()
                if turn.process == "new":
                    await self.processes.retire()
                how = await self.leg("message", message=turn.message)
            else:
                return

    async def _decide(self) -> Ending:
        delivery, history = self._schedule.delivery, self._running.history
        if delivery == "after_kill":
            history.add(Killed(history.now(), "pause"))
            await self.processes.kill(planned=True)
        elif "durable_approval" in self.trial.needs:
            await self.processes.retire()
        if wire := self._schedule.resume_wire:
            self.task["model"] = model_fields(self.trial, wire, self.url, self._models)
        decisions = [self._running.approver.decide(call) for call in self.legs.pending]
        if delivery == "race":
            return await self.leg("race", decisions=decisions)
        how = await self.leg("decision", decisions=decisions)
        if delivery == "twice" and how == "answer":
            await self.processes.retire()
            await self.leg("repeat", decisions=decisions)
        return how

    async def _rerun(self, reruns: Reruns, drivers: Sequence[Driver[Any]]) -> None:
        """In processes that serve no other trial, whose leftovers would blur what is measured."""
        await self.legs.workers(1, fresh=True)
        now = self._running.history.now
        began = now()
        for number in range(reruns.times + 1):
            if number and reruns.process == "unrelated":
                await self.processes.retire()
                await self.legs.workers(1, unrelated=True)
            # The path stays the same, since a framework may write it into its prompt.
            shutil.rmtree(self.state_dir, ignore_errors=True)
            self.state_dir.mkdir(exist_ok=True)
            for driver in drivers:
                driver.prepare(self)
            how = await self.leg("start", session=str(uuid.uuid4()))
            late = reruns.seconds and now() - began > reruns.seconds * 1000
            if how != "answer" or late:
                break
        await self.processes.retire()
