"""Plays a schedule's kills, cancel, faults and races around any model and any tool."""

from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from arena.endpoints.canceller import Canceller
from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.plugs import Model, Outgoing, Position, Watcher
from arena.endpoints.provider_faults import framed, refusal, refusal_headers, spoilt
from arena.endpoints.race import Race
from arena.endpoints.running_trial import RunningTrial
from arena.history.events import Killed, ModelReply, ModelRequest, ToolCall, ToolRan, ToolReturned
from arena.scenario.items import ToolSpec
from arena.scenario.schedule import Boundary, Fault, RacePoint
from arena.scenario.script import MAIN
from arena.wire import CODECS
from arena.wire.conversation import Rejected

RENDEZVOUS_SECONDS = 4
"""How long a held call waits for another that a serial framework will never make."""
Place = tuple[str, int | None]
"""A script, and a label in it."""


class Nemesis:
    model: Model
    """Set once the watchers exist, since a feature may speak for the model."""

    def __init__(self, trial: RunningTrial) -> None:
        self.trial, self._history = trial, trial.history
        self.watchers: Sequence[Watcher] = ()
        self.race: Race | None = None
        self.canceller = Canceller(trial)
        self._kills = deque(trial.item.schedule.kills)
        self._served: Counter[tuple[str, int]] = Counter()
        self._at: Place = (MAIN, None)
        """That of the last request."""
        self._requests = self._calls = 0

    def begin_leg(self, race_at: RacePoint | None = None) -> None:
        self.trial.begin_leg(2 if race_at else 1)
        self.canceller.begin_leg()
        self.race = Race(race_at, self._history) if race_at else None

    async def ask_model(self, wire: str, request: HttpRequest, response: Response) -> None:
        trial, history, leg = self.trial, self._history, self.trial.interrupted
        self._requests += 1
        body = request.body.decode(errors="surrogateescape")
        path = request.path if CODECS[wire].paths else ""
        asked = ModelRequest(history.now(), self._requests, wire, body, len(request.body), path)
        history.add(asked)
        trial.budget -= 1
        if trial.budget < 0:
            budget = trial.item.limits.model_calls
            trial.interrupt("runaway", f"it went past the budget of {budget} model calls")
            return response.drop()
        await self._hold("request", f"request {asked.number}")
        for watcher in self.watchers:
            await watcher.before_request()
        if leg.done():
            return response.drop()
        try:
            pending = self.model.read(asked, request)
        except Rejected as error:
            said = CODECS[wire].encode_error(error)
            event = ModelReply(history.now(), asked.number, error.status, said.decode())
            history.add(replace(event, rejected=error.message))
            return response.send(error.status, said)
        fault = self._due(pending.position)
        label = fault.label if fault and fault.status else pending.take()
        fault = fault if label else None  # A reply that is no step of the script meets no fault.
        at = self._at = (pending.position.script, fault.label if fault else label)
        if await self._kills_at("request", at):
            return response.drop()
        if self.canceller.due("request", at):
            await self.canceller.fire()
        if leg.done() or not await trial.sleep(fault.seconds if fault else 0):
            return response.drop()
        if fault and fault.status:
            history.add(event := refusal(fault, asked, history.now()))
            headers = refusal_headers(fault, wire)
            return response.send(fault.status, event.body.encode(), headers=headers)
        if outgoing := await pending.answer(response, bool(fault) or self._kill_due("reply", at)):
            sent = spoilt(outgoing, fault) if fault else outgoing
            await self._deliver(sent, wire, fault, at, response)
        return None

    async def call_tool(
        self,
        tool: ToolSpec,
        arguments: Any,
        call_id: str | None = None,
        context: Any = None,
        deliver: Callable[[ToolRan], None] = lambda ran: None,
        returns: bool = True,
    ) -> ToolRan | None:
        """One of the item's own tools, on the terms of `around`."""
        call = self.note_call(tool.name, arguments, call_id, context)

        async def run() -> ToolRan:
            await self.trial.sleep(tool.seconds)
            return await self.trial.toolbox.run(tool, call)

        return await self.around(call, run, deliver, returns)

    def note_call(
        self,
        name: str,
        arguments: Any,
        call_id: str | None = None,
        context: Any = None,
        effect: int | None = None,
    ) -> ToolCall:
        self._calls += 1
        call = ToolCall(self._history.now(), self._calls, name, arguments, call_id, context, effect)
        self._history.add(call)
        return call

    async def around(
        self,
        call: ToolCall,
        run: Callable[[], Awaitable[ToolRan]],
        deliver: Callable[[ToolRan], None],
        returns: bool = True,
    ) -> ToolRan | None:
        """None if a kill came first. `deliver` hands the result to a process that is about to die.

        Without `returns`, the result will not reach the caller.
        """
        trial, history, leg = self.trial, self._history, self.trial.interrupted
        at = (MAIN, call.effect) if call.effect else None
        with trial.flight():
            await self._hold("call", call.name)
            if await self._kills_at("call", at, call.name):
                return None
            if self.canceller.due("call", self._at, call.name):
                await self.canceller.fire()
            ran = await run()
        if not leg.done():
            await self._hold("effect", call.name)
            if await self._kills_at("effect", at, call.name):
                return None
            if await self._kills_at("result", at, call.name, lambda: deliver(ran)):
                return None
            if self.canceller.due("result", self._at, call.name):
                await self.canceller.fire(call.number)
        if returns and not leg.done():
            history.add(ToolReturned(history.now(), call.number))
        return ran

    def _due(self, at: Position) -> Fault | None:
        """The first fault on the way to the step that is not used up. The last never is."""
        reach = None if at.spent else at.step
        near = [
            fault
            for fault in self.trial.item.schedule.faults
            if (fault.script, fault.turn) == (at.script, at.turn)
            and (at.after < fault.label <= (reach or fault.label) or fault.label == at.step)
            and (fault.when is None or at.holds(fault.when))
        ]
        for fault in near:
            last = fault is near[-1] and fault.label >= (at.step or 0) and not at.recorded
            if last or not fault.faulty or self._served[fault.script, fault.label] < fault.times:
                self._served[fault.script, fault.label] += 1
                return fault
        return None

    async def _deliver(
        self, outgoing: Outgoing, wire: str, fault: Fault | None, at: Place, response: Response
    ) -> None:
        trial, leg = self.trial, self.trial.interrupted
        body, writes = framed(outgoing, wire, fault.cut if fault else None)

        def record() -> None:
            self._history.add(reply := outgoing.event.amended(ms=self._history.now(), body=body))
            for watcher in self.watchers:
                watcher.replied(reply)

        def at_once() -> None:
            record()
            response.write(b"".join(writes))

        if await self._kills_at("reply", at, deliver=at_once) or leg.done():
            return response.drop()
        if self.canceller.due("reply", at):
            record()
            response.write(b"".join(writes[: len(writes) // 2]))
            await self.canceller.fire()
            response.write(b"".join(writes[len(writes) // 2 :]))
        elif outgoing.pause:
            # A client may act on a call before the stream has ended, so the record comes first.
            record()
            for data in writes:
                response.write(data)
                await trial.sleep(outgoing.pause)
        else:
            at_once()
        return response.drop() if fault and fault.cut == "drop" else None

    def _kill_due(self, boundary: Boundary, at: Place | None, tool: str | None = None) -> bool:
        """A call with no place of its own stands at the last request."""
        if not self._kills or (self._kills[0].at, self._kills[0].tool) != (boundary, tool):
            return False
        return self._kills[0].step is None or (at or self._at) == (MAIN, self._kills[0].step)

    async def _kills_at(
        self,
        boundary: Boundary,
        at: Place | None,
        tool: str | None = None,
        deliver: Callable[[], None] | None = None,
    ) -> bool:
        """Kill here if the schedule says so; true if the process does not get past this boundary.

        `deliver` is called once the process is stopped, so that it has the bytes and no time to
        act on them. That is the worst case of the window; the best is the next boundary.
        """
        if not self._kill_due(boundary, at, tool):
            return False
        trial, kill = self.trial, self._kills[0]
        if kill.after:
            await trial.wait(RENDEZVOUS_SECONDS, lambda: self._returned(kill.after))
        if not await trial.wait(kill.hold):
            return False  # The leg ended otherwise meanwhile.
        trial.supervisor.freeze()
        if deliver:
            deliver()
        self._kills.popleft()
        self._history.add(Killed(self._history.now(), boundary, tool or f"step {kill.step}"))
        trial.interrupt("killed", "")
        return True

    async def _hold(self, at: RacePoint, subject: str) -> None:
        if self.race:
            await self.race.hold(at, subject, self.trial.interrupted)

    def _returned(self, tool: str | None) -> bool:
        numbers = {call.number for call in self._history.of(ToolCall) if call.name == tool}
        return any(event.number in numbers for event in self._history.of(ToolReturned))
