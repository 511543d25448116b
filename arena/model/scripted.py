"""One trial's scripted model. It knows only what it is sent."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from arena.endpoints.plugs import Position
from arena.history.requests import text_of
from arena.judge.invariants.context import one_conversation
from arena.judge.quoting import carries
from arena.model import dialects, summaries
from arena.model.names import FALLBACK_MODELS
from arena.model.placement import Lost, Track, View
from arena.scenario.arguments import parse_arguments, same_arguments
from arena.scenario.items import Item, ToolSpec
from arena.scenario.placeholders import MISSING, draw, fill
from arena.scenario.script import MAIN, SIDE, Condition, ScriptedCall, Step
from arena.wire.conversation import Call, Reasoning, Request

CANNOT_CALL = "I cannot finish this without my tools."


class Move(NamedTuple):
    script: str
    label: int | None
    """None for a reply that is no step of the script."""
    step: Step
    text: str | None = None
    calls: tuple[Call, ...] = ()
    """As they go on the wire."""
    asked: tuple[Call, ...] = ()
    """The calls of the item's tools, under the item's names."""
    reasoning: Reasoning | None = None


class NoWay(Exception):
    """The request offers no way to make a call. Its text is what the model says instead."""


class Voice:
    """A feature's part in what the scripted model says."""

    speak: Callable[[Request], Move] | None = None
    """Answers every request, for a feature that replaces the script."""

    def script_for(self, request: Request) -> str | None:
        return None

    def respell(self, request: Request, call: Call) -> Call:
        """A call of the script as this request would have it, and as the history keeps it."""
        return call

    def say(self, request: Request, calls: list[Call]) -> dialects.Said | None:
        """The calls on the wire, where they go out as something else."""
        return None


class ScriptedModel:
    def __init__(self, item: Item, seed: str, voices: Sequence[Voice] = ()) -> None:
        self.item, self.seed, self._voices = item, seed, voices
        edits = [rule.edit for rule in item.schedule.approvals if rule.edit]
        self._tracks = {name: Track(name, steps, edits) for name, steps in item.scripts.items()}
        self.messages_sent = 0
        self.results: Callable[[], list[tuple[str, Any, str]]] = list
        """Gives the tool, the arguments and the result of each call that has run."""
        self._codes: list[str] = []
        self._latest: list[Call] = []
        """Those of the last reply, whose results the model has yet to read."""

    def read(self, request: Request) -> tuple[Position, Callable[[], Move]]:
        """Nothing is used up until the move is made. Either may raise `Lost`."""
        if speak := next((each.speak for each in self._voices if each.speak), None):
            return Position(), partial(speak, request)
        view = View(request, text_of(request))
        track = self._tracks[self._script_for(request)]
        turn = turn_of(self.item, track.name, self.messages_sent, view.text)
        if turn < self.messages_sent:  # Its message may have been trimmed away.
            turn = max(turn, track.turn_shown(view))
        position, index, places = track.place(view, turn, partial(self._holds, view))

        def move() -> Move:
            if self._asks_for_summary(view, track):
                return self._summary(view, track)
            if index is None:
                raise Lost(f"the script has no step to follow step {position.after}")
            try:
                return self._move(view, track, index, places)
            except NoWay as excuse:
                return Move(track.name, None, Step(text=str(excuse)), str(excuse))

        return position, move

    def _move(self, view: View, track: Track, index: int, places: list[int]) -> Move:
        request, step, label = view.request, track.take(index, places), track.label(index)
        if step.calls and self.item.tools and not dialects.can_call(request):
            raise NoWay(CANNOT_CALL)
        text, asked = fill(step.text, {"seen": partial(self._seen, view)}), []
        for place in places:
            scripted = step.calls[place]
            call_id = new_call_id() if scripted.id is None else scripted.id
            call = Call(call_id, scripted.name, self._arguments(scripted, view))
            for voice in self._voices:
                call = voice.respell(request, call)
            asked.append(call)
            offered_as = self.item.offered_as(call.name, request)
            track.note_call(index, place, call, offered_as, view, unique=scripted.id is None)
        calls: tuple[Call, ...] = ()
        self._latest = asked
        if asked:
            said = next(filter(None, (each.say(request, asked) for each in self._voices)), None)
            text, calls = said or dialects.say_calls(
                request, text, self._as_offered(request, asked)
            )
        elif text is not None and step.finish_reason not in ("length", "content_filter"):
            # A reply that was cut short cannot hold a finished call of an answer tool.
            text, calls = dialects.say_answer(request, self.item, text, new_call_id())
        return Move(
            track.name, label, step, text, calls, tuple(asked), self._reasoning(step, label)
        )

    def _asks_for_summary(self, view: View, track: Track) -> bool:
        if not (track.has_begun and one_conversation(self.item)):
            return False
        said = (step.text or "" for step in track.steps)
        return summaries.asks_for_summary(self.item, view, chain(said, self._texts_given()))

    def _texts_given(self) -> Iterator[str]:
        yield from (
            text for each in self.item.features for text in each.texts(self.item, self.seed)
        )
        yield from (result for _, _, result in self.results())

    def _summary(self, view: View, track: Track) -> Move:
        """Of what it is shown, it keeps the user's words, every effect, and what is unread."""
        steps, done = track.calls_shown(view), []
        for call in (call for calls in steps for call in calls):
            tool = self.item.tool(call.name)
            if tool and (tool.effect or call in self._latest):
                done.append(summaries.Done(call, self._result_shown(view, tool, call)))
            elif call in steps[-1]:
                done.append(summaries.Done(call, None))
        said = [each for each in (self.item.input, *self.item.messages) if reads(view.text, each)]
        codes = [each for each in self._codes if each in view.text]
        text = summaries.summary(view.request, said, done, codes)
        return Move(SIDE, None, Step(text=text), text)

    def _result_shown(self, view: View, tool: ToolSpec, call: Call) -> str | None:
        arguments = parse_arguments(call.arguments)
        for name, given, result in self.results():
            is_own = name == tool.name and same_arguments(arguments, given, tool.parameters)
            if is_own and carries(view.text, result):
                return result
        return None

    def note_disclosed(self, tool: str, values: list[str]) -> None:
        """A tool's random values mark its call, for frameworks that drop call ids."""
        self._codes += values
        for track in self._tracks.values():
            track.note_disclosed(tool, values)

    def _as_offered(self, request: Request, calls: list[Call]) -> tuple[Call, ...]:
        return tuple(Call(c.id, self.item.offered_as(c.name, request), c.arguments) for c in calls)

    def _script_for(self, request: Request) -> str:
        if name := next(filter(None, (each.script_for(request) for each in self._voices)), None):
            return name
        if self.item.reuse is None:
            return MAIN
        asked = "\n".join(each.text for each in request.messages if each.role == "user")
        inputs = {f"run{n}": text for n, text in enumerate(self.item.reuse.inputs, 2)}
        inputs = {MAIN: self.item.input, **inputs}
        return max(inputs, key=lambda name: asked.rfind(inputs[name]))

    def _seen(self, view: View, name: str) -> str:
        value = draw(self.seed, name)
        return value if value in view.text else MISSING

    def _holds(self, view: View, when: Condition) -> bool:
        model = "fallback" if view.request.model in FALLBACK_MODELS.values() else "primary"
        return (
            (when.seen is None or self._seen(view, when.seen) != MISSING)
            and (when.unseen is None or self._seen(view, when.unseen) == MISSING)
            and (when.contains is None or reads(view.text, when.contains))
            and (when.lacks is None or not reads(view.text, when.lacks))
            and when.model in (None, model)
        )

    def _arguments(self, call: ScriptedCall, view: View) -> str:
        sources = {"seen": partial(self._seen, view)}
        if call.raw_arguments is not None:
            return str(fill(call.raw_arguments, sources))
        return json.dumps(
            fill(call.arguments or {}, sources), ensure_ascii=False, separators=(",", ":")
        )

    def _reasoning(self, step: Step, label: int) -> Reasoning | None:
        if step.reasoning is None:
            return None
        signature = hashlib.sha256(f"{self.seed}/reasoning/{label - 1}".encode()).hexdigest()
        return Reasoning(step.reasoning, signature)


def turn_of(item: Item, script: str, sent: int, text: str) -> int:
    """The latest of the user's turns that the text shows, and that the script provides for."""
    shown = max(
        (n for n, message in enumerate(item.messages[:sent], 1) if message in text), default=0
    )
    turns = (step.turn or 0 for step in item.written_scripts[script]) if shown else ()
    return max((turn for turn in turns if turn <= shown), default=0)


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def reads(conversation: str, text: str) -> bool:
    """A real model can read text that a framework has serialised as JSON, escapes and all."""
    return text in conversation or json.dumps(text)[1:-1] in conversation
