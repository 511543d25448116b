"""The search on one subject: draw, play, shrink, confirm.

Results are taken up in the order of the scenarios and a fixed number of them late, never as they
arrive. So the same seed draws the same scenarios on any machine and under any `--jobs`.
"""

import asyncio
import gc
import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from arena.errors import HarnessError
from arena.explore.bench import UNJUDGED, Bench, Played
from arena.explore.causes import Cause, explain, gravity, is_proven, is_spent
from arena.explore.drawing import Drawer
from arena.explore.ingredients import SETTINGS, Scenario, with_every_call_approved
from arena.explore.known import BACKGROUND, known_failure
from arena.explore.shrinking import Shrunk, shrink
from arena.scenario.items import Arena
from arena.subjects.shared_work import SharedWork

PLAYS_AHEAD, SHRINKS_AHEAD, STALLS_AHEAD = 256, 160, 600
"""By how many scenarios the search may run ahead of a trial, and then of its shrink, or of the
shrink of a stall, whose steps wait out their deadlines."""
CONFIRMATIONS = 3
_REMEMBERED = 2048
_BETWEEN_COLLECTIONS = 250
"""Scenarios. They wait so long that Python takes them for lasting, and seldom looks again."""


class _Outcome(NamedTuple):
    number: int
    scenario: Scenario
    verdict: str
    signs: tuple[str, ...]
    states: set[Hashable]
    failure: Played | None


class _Lead(NamedTuple):
    """A failure that no known cause explains."""

    outcome: _Outcome
    codes: frozenset[str]
    due: int
    """The scenario before which it must have been followed."""
    followed: asyncio.Task[tuple[Cause, tuple[Scenario, ...]]]
    """Gives its cause, and the forms of that which were met."""


class Search:
    def __init__(
        self, bench: Bench, control: Bench, seed: int, arenas: Callable[[], Sequence[Arena]]
    ) -> None:
        """`arenas` gives those of which the subject's known failures may speak."""
        self.bench, self._control, self._arenas = bench, control, arenas
        self.drawer = Drawer(str(seed), bench.playable, bench.repertoire.fixed)
        self.verdicts = Counter[str]()
        self.causes: list[Cause] = []
        """Each as soon as it is settled."""
        self._steering: list[Cause] = []
        """Those that have been taken up."""
        self._playing: deque[asyncio.Task[_Outcome]] = deque()
        self._leads: list[_Lead] = []
        self._settling = SharedWork[Cause]()
        self._signs: OrderedDict[Scenario, asyncio.Task[tuple[str, ...]]] = OrderedDict()
        self.on_cause: Callable[[Cause], None] = lambda cause: None

    async def run(self, trials: int) -> None:
        try:
            await self._take_up(await self._begin())
            await self._take_up_leads(math.inf)
            for number in range(2, trials + 1):
                if len(self._playing) >= _plays_ahead(number):
                    await self._take_up(await self._next())
                await self._take_up_leads(number)
                scenario = self.drawer.draw(partial(is_spent, self._steering))
                self._playing.append(asyncio.create_task(self._play(number, scenario)))
                if number % _BETWEEN_COLLECTIONS == 0:
                    gc.collect()
                await asyncio.sleep(0)
            while self._playing:
                await self._take_up(await self._next())
            await self._take_up_leads(math.inf)
        finally:
            tasks: list[asyncio.Task[Any]] = [*self._playing, *self._signs.values()]
            tasks += (lead.followed for lead in self._leads)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, self._settling.stop(), return_exceptions=True)

    async def _begin(self) -> _Outcome:
        """A subject that cannot be judged on the plainest scenario is not searched."""
        plainest, name = self.drawer.plainest(), self.bench.entry.name
        outcome = await self._play(1, plainest)
        if outcome.failure and outcome.verdict in UNJUDGED:
            reason = outcome.failure.line["reason"]
            raise HarnessError(f"{name} cannot be judged on a plain task: {reason}")
        return outcome

    async def _next(self) -> _Outcome:
        outcome = await self._playing[0]
        self._playing.popleft()
        return outcome

    async def _play(self, number: int, scenario: Scenario) -> _Outcome:
        played = await self.bench.play(scenario)
        self.verdicts[verdict := played.line["verdict"]] += 1
        failure = played if played.signs else None
        return _Outcome(number, scenario, verdict, played.signs, played.states(), failure)

    async def _take_up(self, outcome: _Outcome) -> None:
        shown, codes = explain(self._steering, outcome.scenario, outcome.signs)
        for cause in shown:
            cause.note(outcome.scenario)
        if codes:
            earlier = [lead for lead in self._leads if _look_alike(lead, outcome, codes)]
            followed = asyncio.create_task(self._follow(outcome, codes, earlier))
            ahead = STALLS_AHEAD if "stalled" in codes else SHRINKS_AHEAD
            due = outcome.number + _plays_ahead(outcome.number) + ahead
            self._leads.append(_Lead(outcome, codes, due, followed))
        elif not shown:
            self.drawer.note_states(outcome.scenario, outcome.states)

    async def _take_up_leads(self, until: float) -> None:
        for lead in [each for each in self._leads if each.due <= until]:
            cause, forms = await lead.followed
            self._leads.remove(lead)
            if cause not in self._steering:
                self._steering.append(cause)
            for each in filter(None, (cause, cause.behind_a_gate)):
                each.first = min(each.first, lead.outcome.number)
            cause.forms.update(forms)
            cause.note(lead.outcome.scenario)

    async def _follow(
        self, outcome: _Outcome, codes: frozenset[str], earlier: list[_Lead]
    ) -> tuple[Cause, tuple[Scenario, ...]]:
        """An earlier failure that looks alike may well have the same cause, so it goes first."""
        for lead in earlier:
            cause, forms = await asyncio.shield(lead.followed)
            if cause.code in codes and any(form <= outcome.scenario for form in forms):
                return cause, forms
        shrunk = await shrink(outcome.scenario, codes, partial(self._shows, codes))
        same = shrunk.smallest == outcome.scenario
        signs = outcome.signs if same else await self._signs_of(shrunk.smallest)
        code = min((sign for sign in signs if sign in codes), key=gravity, default=min(codes))
        settle = partial(self._settle, outcome, code, shrunk)
        cause = await self._settling.result((code, shrunk.smallest), settle)
        # What does not show at will is no reason to avoid its ingredients.
        at_will = cause.status != "unconfirmed" and cause.scenario == shrunk.smallest
        return cause, shrunk.forms if at_will else ()

    async def _shows(self, codes: frozenset[str], wanted: Scenario) -> Scenario | None:
        scenario = self.bench.playable(wanted)
        if scenario is None or codes.isdisjoint(await self._signs_of(scenario)):
            return None
        return scenario

    async def _signs_of(self, scenario: Scenario) -> tuple[str, ...]:
        """Shrinks meet at the same small scenarios, so the latest are remembered."""

        async def signs() -> tuple[str, ...]:
            return (await self.bench.play(scenario, urgent=True)).signs

        if scenario not in self._signs:
            self._signs[scenario] = asyncio.create_task(signs())
        self._signs.move_to_end(scenario)
        task = self._signs[scenario]
        if len(self._signs) > _REMEMBERED and next(iter(self._signs.values())).done():
            self._signs.popitem(last=False)
        return await asyncio.shield(task)

    async def _settle(self, outcome: _Outcome, code: str, shrunk: Shrunk) -> Cause:
        """In a fresh process, and then beside the control and the known failures."""
        assert outcome.failure
        cause = Cause(code, outcome.scenario, "unconfirmed", outcome.failure, first=outcome.number)
        attempts = [*[shrunk.smallest] * CONFIRMATIONS, outcome.scenario]
        for attempt, scenario in enumerate(attempts):
            if code in (played := await self.bench.play(scenario, fresh=True)).signs:
                cause.status, cause.varies = "new", attempt > 0
                cause.scenario, cause.played = scenario, played
                break
        else:
            # A program has a new process for every leg, so harm that was seen is its own.
            if self.bench.entry.is_program and is_proven(code):
                cause.status, cause.varies = "new", True
        if code in UNJUDGED:
            cause.status = "error" if code == "error" else "unsupported"
        elif (flaw := await self._of_the_control(cause.scenario)) is not None:
            cause.status, cause.reason = "ours", flaw
        elif expectations := self.bench.entry.framework.expectations:
            line = cause.played.line
            if known := known_failure(code, cause.scenario, line, expectations, self._arenas()):
                cause.status, cause.reason, cause.varies = "known", known.reason, known.varies
        self.causes.append(cause)
        self.on_cause(cause)
        if cause.status == "new" and is_proven(code):
            cause.behind_a_gate = await self._behind_a_gate(outcome, cause)
        return cause

    async def _behind_a_gate(self, outcome: _Outcome, cause: Cause) -> Cause | None:
        """Teams count on approvals, and frameworks run an approved call by other code. So harm
        that gets past one is a cause of its own, though shrinking drops the approval."""
        wanted = with_every_call_approved(cause.scenario)
        if not wanted or not (gated := await self._shows(frozenset({cause.code}), wanted)):
            return None
        shown = outcome._replace(scenario=gated)
        settle = partial(self._settle, shown, cause.code, Shrunk(gated, (gated,)))
        return await self._settling.result((cause.code, gated), settle)

    async def _of_the_control(self, scenario: Scenario) -> str | None:
        """Why the scenario proves nothing against the subject."""
        as_played = self.bench.repertoire.as_played(scenario)
        line = (await self._control.play(as_played | {"tuned"}, urgent=True)).line
        return None if line["verdict"] == "pass" else str(line["reason"])


def _look_alike(lead: _Lead, outcome: _Outcome, codes: frozenset[str]) -> bool:
    shared = lead.outcome.scenario & outcome.scenario
    plain = outcome.scenario <= BACKGROUND | SETTINGS
    return bool(lead.codes & codes and (plain or shared - BACKGROUND - SETTINGS))


def _plays_ahead(number: int) -> int:
    """Less at the start, where most failures are new and their shrinks keep the cores busy."""
    return min(PLAYS_AHEAD, 40 + number // 4)
