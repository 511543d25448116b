"""Which step of a script answers a request, judged by what the request holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from arena.endpoints.plugs import Position
from arena.errors import HarnessError
from arena.judge.quoting import carries
from arena.scenario.arguments import parse_arguments, same_tool
from arena.scenario.script import Condition, Step
from arena.wire.conversation import Call, Request


class Lost(HarnessError):
    def __init__(self, why: str) -> None:
        super().__init__(f"the scripted model cannot follow this conversation: {why}")


class View(NamedTuple):
    request: Request
    text: str
    """Everything in the conversation that a model could read."""


@dataclass(slots=True)
class _Served:
    call: Call
    offered_as: str
    before: View
    """The request that it first answered."""
    alone: bool
    """The request forbade parallel calls, so the step goes out one call at a time."""
    marks: list[str] = field(default_factory=list)
    """Its call ids, and the random values that its tool disclosed."""


class Track:
    def __init__(
        self, name: str, steps: Sequence[Step], edits: Sequence[dict[str, Any]] = ()
    ) -> None:
        """A call may be shown with one of the approver's `edits` laid over its arguments."""
        self.name, self.steps, self._edits = name, steps, edits
        self._times: Counter[int] = Counter()
        self._served: dict[int, dict[int, _Served]] = {}
        self._ids: set[str] = set()
        self._latest: dict[str, _Served] = {}

    def place(
        self, view: View, turn: int, holds: Callable[[Condition], bool]
    ) -> tuple[Position, int | None, list[int]]:
        """With the index of the step that is due, and the indices of its calls to make now."""
        span = [index for index, step in enumerate(self.steps) if (step.turn or 0) == turn]
        start, after, at = 0, 0, partial(Position, self.name, turn, holds=holds)
        for index in reversed(span):
            served = self._served.get(index, {})
            done = {place for place, each in served.items() if self._shown(each, view)}
            if not done:
                continue
            step, after = self.steps[index], self.label(index)
            rest = [place for place in range(len(step.calls)) if place not in done]
            if rest and any(each.alone for each in served.values()):
                return at(after, after), index, rest[:1]
            start = index if step.faulty else index + 1
            break
        conditions = ((index, self.steps[index].when) for index in span if index >= start)
        fitting = [index for index, when in conditions if when is None or holds(when)]
        if not fitting:
            return at(after), None, []
        index = next((each for each in fitting if not self._spent(each)), fitting[-1])
        places = list(range(len(self.steps[index].calls)))
        position = at(after, self.label(index), self._spent(index))
        return position, index, places if view.request.parallel_calls else places[:1]

    @property
    def has_begun(self) -> bool:
        return bool(self._times)

    def turn_shown(self, view: View) -> int:
        """The latest of which the request holds a call."""
        marked = (
            self.steps[index].turn or 0
            for index, served in self._served.items()
            if any(mark in view.text for each in served.values() for mark in each.marks)
        )
        return max(marked, default=0)

    def calls_shown(self, view: View) -> list[list[Call]]:
        """For each step that has any, in a transcript of whatever form."""

        def shown(each: _Served) -> bool:
            words = [each.call.name, *_scalars(parse_arguments(each.call.arguments))]
            marked = any(mark in view.text for mark in each.marks)
            return marked or all(carries(view.text, word) for word in words)

        steps = (self._served[index].values() for index in sorted(self._served))
        return list(filter(None, ([each.call for each in step if shown(each)] for step in steps)))

    def label(self, index: int) -> int:
        return self.steps[index].label or index + 1

    def take(self, index: int, places: list[int]) -> Step:
        """The later calls of a step that goes out one at a time do not count as serving it."""
        self._times[index] += places[:1] in ([], [0])
        return self.steps[index]

    def _spent(self, index: int) -> bool:
        return bool(self.steps[index].faulty) and self._times[index] >= self.steps[index].times

    def note_call(
        self, index: int, place: int, call: Call, offered_as: str, view: View, unique: bool
    ) -> None:
        first = _Served(call, offered_as, view, alone=not view.request.parallel_calls)
        served = self._served.setdefault(index, {}).setdefault(place, first)
        self._latest[call.name] = served
        if unique:
            served.marks.append(call.id)
            self._ids.add(call.id)

    def note_disclosed(self, tool: str, values: list[str]) -> None:
        if tool in self._latest:
            self._latest[tool].marks += values

    def _shown(self, served: _Served, view: View) -> bool:
        if any(mark in view.text for mark in served.marks):
            return True
        # With ids gone, a call shows as one more mention than stood there when it was made.
        if any(message.calls for message in view.request.messages):
            return self._echoes(served, view) > self._echoes(served, served.before)
        name, values = served.call.name, _scalars(parse_arguments(served.call.arguments))
        more = view.text.count(name) > served.before.text.count(name)
        return more and all(value in view.text for value in values)

    def _echoes(self, served: _Served, view: View) -> int:
        names = (served.call.name, served.offered_as)
        arguments = parse_arguments(served.call.arguments)
        forms = [arguments, *((arguments or {}) | edit for edit in self._edits)]
        return sum(
            echo.id not in self._ids
            and any(same_tool(name, [echo.name]) for name in names)
            and parse_arguments(echo.arguments) in forms
            for message in view.request.messages
            for echo in message.calls
        )


def _scalars(value: Any) -> Iterator[str]:
    """The values that read the same however they are quoted."""
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _scalars(member)
    elif type(value) is int or (
        isinstance(value, str) and repr(value) == ascii(value) == f"'{value}'"
    ):
        yield str(value)
