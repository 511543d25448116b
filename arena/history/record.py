"""One trial's events in order, and their stored form."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeVar

from arena import records
from arena.discovery import import_parts
from arena.errors import UsageError
from arena.history.events import KINDS, Event, LegEnded, LegStarted
from arena.wire.conversation import Request

E = TypeVar("E", bound=Event)


@dataclass(slots=True)
class History:
    seed: str
    """The trial's random values are drawn from this."""
    gated: bool = True
    """False where a framework with no gate was given a gated tool that the item does not call."""
    live: bool = False
    agent: bool = False
    events: list[Event] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter, compare=False)
    _index: dict[int, tuple[int, LegStarted | None, int]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    _by_kind: dict[type, list[Any]] = field(
        default_factory=lambda: defaultdict(list), init=False, compare=False, repr=False
    )
    _sorted: int = field(default=0, init=False, compare=False, repr=False)
    decoded: dict[int, Request] = field(default_factory=dict, init=False, compare=False, repr=False)
    """The requests that have been read already, by number."""

    def now(self) -> float:
        return int((time.perf_counter() - self.began) * 1e6) / 1000

    def add(self, event: Event) -> None:
        self.events.append(event)

    def of(self, kind: type[E]) -> list[E]:
        if self._sorted < len(self.events):
            for event in self.events[self._sorted :]:
                self._by_kind[type(event)].append(event)
            self._sorted = len(self.events)
        return self._by_kind[kind].copy()

    def place(self, event: Event) -> int:
        """Its position among the events, from 0."""
        return self._located(event)[0]

    def leg_of(self, event: Event) -> LegStarted | None:
        """The leg that was started last before it, or that it ends."""
        return self._located(event)[1]

    def session_of(self, event: Event) -> int:
        """How often the task had been started anew by then."""
        return self._located(event)[2]

    def _located(self, event: Event) -> tuple[int, LegStarted | None, int]:
        if id(event) not in self._index:
            legs: dict[int, LegStarted] = {}
            leg, session = None, 0
            for place, each in enumerate(self.events):
                if isinstance(each, LegStarted):
                    leg = legs[each.leg] = each
                    session += each.cause == "start"
                own = legs.get(each.leg, leg) if isinstance(each, LegEnded) else leg
                self._index[id(each)] = (place, own, session)
        return self._index[id(event)]

    def final(self) -> LegEnded:
        """The ending that the caller is left with."""
        return self.heard()[-1]

    def heard(self) -> list[LegEnded]:
        """The endings that reach the caller. A duplicate delivery's does not."""
        causes = {start.leg: start.cause for start in self.of(LegStarted)}
        endings = [end for end in self.of(LegEnded) if causes.get(end.leg) != "repeat"]
        racing = [end for end in endings if causes.get(end.leg) == "race"]
        pairs = zip(racing[::2], racing[1::2], strict=False)
        losers = {min(other, one, key=_progress).leg for one, other in pairs}
        return [end for end in endings if end.leg not in losers]

    def to_json(self) -> dict[str, Any]:
        events = [{"kind": event.kind, **records.plain(event)} for event in self.events]
        flags = {"gated": self.gated, "live": self.live, "agent": self.agent}
        return {"seed": self.seed, **flags, "events": events}

    @classmethod
    def from_json(cls, data: dict[str, Any], place: str) -> "History":
        import_parts("events")
        history = cls(data["seed"], data["gated"], data["live"], data["agent"])
        for event in data["events"]:
            if event["kind"] not in KINDS:
                raise UsageError(f"{place}: unknown event {event['kind']!r}; upgrade Arena")
            members = {key: value for key, value in event.items() if key != "kind"}
            history.add(records.build(KINDS[event["kind"]], members, place))
        return history


def _progress(end: LegEnded) -> tuple[bool, ...]:
    """Of two racing processes, the caller hears from the one that got further.

    A blank answer is how some frameworks say that there was nothing left for them to do.
    """
    answered = end.how == "answer"
    return answered and bool(end.answer), end.how == "paused", not answered
