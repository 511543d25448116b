"""Answers for an application's functions and services from a recording, and counts effects."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.endpoints.nemesis import Nemesis
from arena.endpoints.witness import Attempt, Outcome, without_key
from arena.errors import HarnessError
from arena.history.events import (
    Killed,
    LegStarted,
    ServiceFailed,
    StaleAnswer,
    ToolCall,
    ToolRan,
)
from arena.judge.phrases import brief
from arena.judge.replay import LEFT
from arena.scenario import likeness
from arena.scenario.likeness import Difference
from arena.scenario.recording import PROVIDER, App, RecordedCall, Recording, Replay

_UNAVAILABLE = "The service is unavailable, and did nothing."
_NO_REPLY = "The connection to the service was lost."


class StandIn:
    def __init__(
        self,
        nemesis: Nemesis,
        app: App,
        recording: Recording,
        places: Mapping[str, str],
        masked: Callable[[Any], Any],
    ) -> None:
        """`places` has this trial's folders by their placeholders. `masked` hides credentials."""
        self._nemesis, self._history = nemesis, nemesis.trial.history
        self._replay = nemesis.trial.item.replay or Replay()
        self._places, self._masked = places, masked
        # A key may have been named since the recording was made.
        self._calls = [
            replace(call, arguments=without_key(call.arguments, app.keys)[0])
            for call in recording.calls
        ]
        self._faults = {fault.effect: fault.at for fault in self._replay.service_faults}
        self._committed: dict[int | None, ToolRan] = {}
        self._in_flight: Counter[int | None] = Counter()
        self._by_key: dict[tuple[str, str], tuple[RecordedCall, Outcome]] = {}
        self._served: Counter[int] = Counter()
        self._unsettled: dict[int | None, str] = {}
        """Effects that the application has asked about, with no true answer to be had."""

    def knows(self, attempt: Attempt) -> bool:
        return any(call.name == attempt.name for call in self._calls)

    async def answer(self, attempt: Attempt) -> None:
        placeholders = {folder: name for name, folder in self._places.items()}
        arguments = self._masked(likeness.replaced(attempt.arguments, placeholders))
        attempt = replace(attempt, arguments=arguments)
        named = [call for call in self._calls if call.name == attempt.name]
        recorded = self._match(attempt, named)
        effect = recorded.effect if recorded else None
        call = self._nemesis.note_call(attempt.name, arguments, attempt.key, effect=effect)
        if recorded is None:
            raise HarnessError(self._where_it_left(attempt, named))
        if effect:
            return await self._effect(attempt, recorded, call)
        self._note_staleness(recorded, call)
        outcome = await self._outcome(attempt, recorded)
        self._history.add(ran(self._history.now(), call, outcome))
        return attempt.send(outcome)

    async def _effect(self, attempt: Attempt, recorded: RecordedCall, call: ToolCall) -> None:
        history, label, outcome = self._history, recorded.effect or 0, Outcome()
        fault, scope = self._faults.pop(label, None), attempt.service or attempt.name

        async def run() -> ToolRan:
            nonlocal outcome
            earlier = self._by_key.get((scope, attempt.key or ""))
            if fault == "call":
                outcome = _failure(attempt)
            elif earlier and not attempt.watched:
                outcome = earlier[1]
            elif not earlier and label in self._unsettled:
                raise HarnessError(self._unsettled[label])
            else:
                outcome = await self._outcome(attempt, recorded)
            event = ran(history.now(), call, outcome)
            if not event.failed:
                event = replace(event, effect=not earlier, absorbed=bool(earlier))
            if event.effect:
                self._committed.setdefault(label, event)
            if event.effect and attempt.key:
                self._by_key[scope, attempt.key] = recorded, outcome
            history.add(event)
            if fault:
                history.add(ServiceFailed(history.now(), call.number, label, fault))
            return event

        self._in_flight[label] += 1
        try:
            lost = fault == "effect"
            done = await self._nemesis.around(call, run, lambda _: attempt.send(outcome), not lost)
        finally:
            self._in_flight[label] -= 1
        if done and lost and not attempt.service:
            return attempt.send(Outcome(raises=_NO_REPLY))
        return attempt.send(outcome if done and not lost else None)

    async def _outcome(self, attempt: Attempt, recorded: RecordedCall) -> Outcome:
        if attempt.watched and attempt.run_body:
            return await attempt.run_body()
        # A service often repeats the id that it was sent.
        ids = likeness.renewals(str(recorded.arguments), str(attempt.arguments))
        result = likeness.replaced(likeness.renewed(recorded.result, ids), self._places)
        return Outcome(result, recorded.raises)

    def _match(self, attempt: Attempt, named: list[RecordedCall]) -> RecordedCall | None:
        def distance(call: RecordedCall) -> tuple[int, int]:
            unequal = likeness.unequal(call.arguments, attempt.arguments)
            return len(self._differences(call, attempt)), len(unequal)

        fitting = [call for call in named if self._fits(call, attempt)]
        # Ids that are new in each run make all calls equally far, and those that last do not.
        least = min(map(distance, fitting), default=None)
        nearest = [call for call in fitting if distance(call) == least]
        if effects := [call for call in nearest if call.effect]:
            return self._next_effect(attempt, effects)
        return self._next_read(nearest) if nearest else self._repeated(attempt, named)

    def _fits(self, call: RecordedCall, attempt: Attempt) -> bool:
        lenient = self._replay.learning or not attempt.writes
        found = self._differences(call, attempt)
        drawn = lenient and all(likeness.looks_drawn(old, new) for _, old, new in found)
        return not found or drawn or attempt.service == PROVIDER

    def _next_effect(self, attempt: Attempt, twins: list[RecordedCall]) -> RecordedCall:
        earlier = self._by_key.get((attempt.service or attempt.name, attempt.key or ""))
        if earlier and earlier[0] in twins:
            return earlier[0]
        owed = [call for call in twins if call.effect not in self._committed]
        return min(owed, key=lambda call: self._in_flight[call.effect], default=twins[-1])

    def _next_read(self, answers: list[RecordedCall]) -> RecordedCall:
        """The latest that the committed effects allow. Those of one time come in their order."""
        since = {id(call): self._effect_before(call) for call in answers}
        allowed = [c for c in answers if since[id(c)] in (None, *self._committed)] or answers[:1]
        run = [call for call in allowed if since[id(call)] == since[id(allowed[-1])]]
        self._served[id(run[0])] += 1
        return run[min(self._served[id(run[0])], len(run)) - 1]

    def _repeated(self, attempt: Attempt, named: list[RecordedCall]) -> RecordedCall | None:
        """After a fault, a committed effect may come again with another row id or attempt count."""
        history = self._history
        for call in (each for each in named if each.effect in self._committed):
            later = history.events[history.place(self._committed[call.effect]) :]
            upset = any(isinstance(event, Killed | ServiceFailed | LegStarted) for event in later)
            found = self._differences(call, attempt)
            alike = all(likeness.differs_in_numbers(old, new) for _, old, new in found)
            if alike and self._nemesis.trial.item.disturbed and (upset or self._replay.twice):
                return call
        return None

    def _effect_before(self, read: RecordedCall) -> int | None:
        index = next(number for number, call in enumerate(self._calls) if call is read)
        return next((call.effect for call in reversed(self._calls[:index]) if call.effect), None)

    def _note_staleness(self, read: RecordedCall, call: ToolCall) -> None:
        index = next(number for number, each in enumerate(self._calls) if each is read)
        later = (each for each in self._calls[index:] if each.effect in self._committed)
        for effect in (each for each in later if service_of(each) == service_of(read)):
            self._history.add(StaleAnswer(self._history.now(), call.number, effect.effect or 0))
            if read.checks_for == effect.effect:
                self._unsettled[effect.effect] = (
                    f"{LEFT}: after {effect.name} it asked {read.name} again, and only the answer "
                    "from before is recorded, so its repeat proves nothing; in recording.json, add "
                    "the later answer after the effect, or remove `checks_for` if it is the same"
                )

    def _differences(self, call: RecordedCall, attempt: Attempt) -> list[Difference]:
        return likeness.differences(call.arguments, attempt.arguments, call.varies)

    def _where_it_left(self, attempt: Attempt, named: Sequence[RecordedCall]) -> str:
        if not named:
            return f"{LEFT} at {attempt.name}, which the recording lacks; record it again"
        path, old, new = min((self._differences(call, attempt) for call in named), key=len)[0]
        return (
            f"{LEFT} at {attempt.name}: {path} is {brief(new, 80)}, where the recording has "
            f"{brief(old, 80)}; record it again, or add {brief(path)} to that call's `varies` "
            "in recording.json"
        )


def service_of(call: RecordedCall) -> str | None:
    return call.name.partition(" ")[2].partition("/")[0] or None


def ran(ms: float, call: ToolCall, outcome: Outcome) -> ToolRan:
    """With its result in short: the recording has the whole of it."""
    if " " in call.name:
        status = outcome.result["status"]
        body = next((outcome.result[key] for key in ("json", "text") if key in outcome.result), "")
        return ToolRan(ms, call.number, f"HTTP {status} {brief(body, 300)}", status >= 400)
    failed = outcome.raises is not None
    value = outcome.raises if failed else outcome.result
    return ToolRan(
        ms, call.number, value[:300] if type(value) is str else brief(value, 300), failed
    )


def _failure(attempt: Attempt) -> Outcome:
    if attempt.service:
        return Outcome({"status": 503, "json": {"error": {"message": _UNAVAILABLE}}})
    return Outcome(raises=_UNAVAILABLE)
