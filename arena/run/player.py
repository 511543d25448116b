"""Plays an item's legs: the start, then decisions, resumes after kills, and further turns."""

import asyncio
import shutil
import uuid
from collections import deque
from pathlib import Path
from typing import Any

from arena.endpoints.race import RacePoint
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.features.memory.model import MemoryModel
from arena.history.events import Cause, ConversationBegan, Ending, Killed
from arena.run.legs import Legs
from arena.run.plan import Trial
from arena.run.task import Models, first_task, memory_fields, model_fields
from arena.scenario.items import Reruns
from arena.subjects.subject import TrialProcesses

SPARE_PAUSES = 4
"""Pauses allowed beyond one for each scripted call, before the run counts as stuck."""


class Player:
    def __init__(
        self,
        trial: Trial,
        stage: RunningTrial,
        processes: TrialProcesses,
        url: str,
        state_dir: Path,
        models: Models,
    ) -> None:
        self.trial, self.stage, self.processes, self.url = trial, stage, processes, url
        self.item, self.history = trial.item, stage.history
        self.state_dir, self.models = state_dir, models
        self.task = first_task(trial, url, state_dir, models)
        self.legs = Legs(
            stage, processes, url, state_dir, self.item.limits.seconds * models.time_scale
        )
        self.race_at: RacePoint | None = None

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
            await self.processes.kill(planned=False)  # The server ends with its process.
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
                for call in self.legs.pending:
                    self.stage.approver.leave_undecided(call)
                await self.processes.retire()
                how = await self._leg("message", message=turns.popleft().message)
            elif how == "paused" and pauses:
                pauses -= 1
                how = await self._decide()
            elif how == "answer" and turns:
                turn = turns.popleft()
                if turn.process == "new":
                    await self.processes.retire()
                how = await self._leg("message", message=turn.message)
            else:
                return

    async def _rerun(self, reruns: Reruns) -> None:
        """In processes that serve no other trial, whose leftovers would blur what is measured."""
        await self.legs.workers(1, fresh=True)
        began = self.history.now()
        for number in range(reruns.times + 1):
            if number and reruns.process == "unrelated":
                await self.processes.retire()
                await self.legs.workers(1, unrelated=True)
            # The path stays the same, since a framework may write it into its prompt.
            shutil.rmtree(self.state_dir, ignore_errors=True)
            self.state_dir.mkdir(exist_ok=True)
            how = await self._leg("start", session=str(uuid.uuid4()))
            late = reruns.seconds and self.history.now() - began > reruns.seconds * 1000
            if how != "answer" or late:
                break
        await self.processes.retire()

    async def _converse(self) -> None:
        steps = self.trial.entry.manifest.memory_steps
        model = self.stage.memory_model = MemoryModel(self.item, self.history.seed, steps)
        for index, each in enumerate(self.item.conversations):
            if index:
                await self.processes.retire()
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
        await self.legs.workers(1, fresh=True)
        await self._leg("start")
        await self.processes.see_out(self.legs.seconds)

    async def _decide(self) -> Ending:
        delivery = self.item.delivery
        if delivery == "after_kill":
            self.history.add(Killed(self.history.now(), "pause"))
            await self.processes.kill(planned=True)
        elif "durable_approval" in self.trial.needs:
            await self.processes.retire()
        if self.item.resume_wire:
            wire = self.item.resume_wire
            self.task["model"] = model_fields(self.trial, wire, self.url, self.models)
        decisions = [self.stage.approver.decide(call) for call in self.legs.pending]
        if delivery == "race":
            return await self._leg("race", decisions=decisions)
        how = await self._leg("decision", decisions=decisions)
        if delivery == "twice" and how == "answer":
            await self.processes.retire()
            await self._leg("repeat", decisions=decisions)
        return how

    async def _leg(self, cause: Cause, **extra: Any) -> Ending:
        extra = {key: value for key, value in extra.items() if value is not None}
        self.stage.script.messages_sent += "message" in extra
        race_at = self.race_at if cause == "race" else None
        return await self.legs.run(cause, self.task | extra, race_at)
