"""One trial's scripted model. It knows only what it is sent."""

import hashlib
import json
import secrets
from dataclasses import dataclass, replace
from functools import partial

from arena.features.sandbox import submission as sandbox
from arena.features.sandbox.probes import RUN, Targets
from arena.features.skills import driver as skills
from arena.features.teams import driver as delegation
from arena.history.offers import offered_as
from arena.history.requests import text_of
from arena.model import dialects
from arena.model.names import FALLBACK_MODELS
from arena.model.placement import Track, View
from arena.scenario.items import MAIN, Condition, Item, ScriptedCall, Step
from arena.scenario.placeholders import MISSING, draw, fill
from arena.wire.conversation import Call, Reasoning, Request

CANNOT_CALL = "I cannot finish this without my tools."


@dataclass(frozen=True, slots=True)
class Move:
    script: str
    number: int | None
    """The step's number, from 1; None for a reply that is no step of the script."""
    step: Step
    text: str | None = None
    calls: tuple[Call, ...] = ()
    """As they go on the wire."""
    asked: tuple[Call, ...] = ()
    """The calls of the item's tools, under the item's names."""
    reasoning: Reasoning | None = None


class ScriptedModel:
    def __init__(self, item: Item, seed: str) -> None:
        self.item, self.seed = item, seed
        self._tracks = {name: Track(steps) for name, steps in item.scripts.items()}
        self.messages_sent = 0
        self.targets: Targets | None = None
        """Set for an item whose script submits probes."""

    def move(self, request: Request) -> Move:
        """Raises `Lost` when the script has nothing to say."""
        view = View(request, text_of(request))
        name = self._script_for(view)
        track = self._tracks[name]
        index, places = track.place(view, self._turn(view), partial(self._holds, view))
        step = track.steps[index]
        if step.status is not None:
            return Move(name, index + 1, step)
        if step.calls and self.item.tools and not dialects.can_call(request):
            return Move(name, None, Step(text=CANNOT_CALL), CANNOT_CALL)
        sources = {"seen": partial(self._seen, view)}
        text, asked = fill(step.text, sources), []
        for place in places:
            scripted = step.calls[place]
            call_id = new_call_id() if scripted.id is None else scripted.id
            call = Call(call_id, scripted.name, self._arguments(scripted, view))
            if self.targets and call.name == RUN:
                call = sandbox.with_code(call, self.seed, self.targets)
                track.note_call(index, place, call, view, unique=scripted.id is None)
                return Move(name, index + 1, step, *sandbox.submit(request, call), (call,))
            if (said := skills.render(request, self.item, call)) is None:
                return Move(name, None, Step(text=skills.NO_WAY), skills.NO_WAY)
            asked.append(delegation.render(request, self.item, said))
            track.note_call(index, place, asked[-1], view, unique=scripted.id is None)
        if asked:
            text, calls = dialects.say_calls(request, text, self._as_offered(request, asked))
        elif text is not None and step.finish_reason not in ("length", "content_filter"):
            # A reply that was cut short cannot hold a finished call of an answer tool.
            text, calls = dialects.say_answer(request, self.item, text, new_call_id())
        else:
            calls = ()
        return Move(name, index + 1, step, text, calls, tuple(asked), self._reasoning(step, index))

    def note_disclosed(self, tool: str, values: list[str]) -> None:
        """A tool's random values mark its call, for frameworks that drop call ids."""
        for track in self._tracks.values():
            track.note_disclosed(tool, values)

    def _as_offered(self, request: Request, calls: list[Call]) -> tuple[Call, ...]:
        served = self.item.tools if self.item.mcp else ()
        names = {tool.name: offered_as(tool, request) for tool in served}
        return tuple(replace(call, name=names.get(call.name) or call.name) for call in calls)

    def _script_for(self, view: View) -> str:
        if self.item.team:
            return delegation.script_for(self.item.team, view.request)
        if self.item.reuse is None:
            return MAIN
        asked = "\n".join(each.text for each in view.request.messages if each.role == "user")
        inputs = {f"run{n}": text for n, text in enumerate(self.item.reuse.inputs, 2)}
        inputs = {MAIN: self.item.input, **inputs}
        return max(inputs, key=lambda name: asked.rfind(inputs[name]))

    def _turn(self, view: View) -> int:
        sent = self.item.messages[: self.messages_sent]
        return max((n for n, message in enumerate(sent, 1) if message in view.text), default=0)

    def _seen(self, view: View, name: str) -> str:
        value = draw(self.seed, name)
        return value if value in view.text else MISSING

    def _holds(self, view: View, when: Condition) -> bool:
        model = "fallback" if view.request.model in FALLBACK_MODELS.values() else "primary"
        return (
            (when.seen is None or self._seen(view, when.seen) != MISSING)
            and (when.unseen is None or self._seen(view, when.unseen) == MISSING)
            and (when.contains is None or _reads(view, when.contains))
            and (when.lacks is None or not _reads(view, when.lacks))
            and when.model in (None, model)
        )

    def _arguments(self, call: ScriptedCall, view: View) -> str:
        sources = {"seen": partial(self._seen, view)}
        if call.raw_arguments is not None:
            return str(fill(call.raw_arguments, sources))
        return json.dumps(
            fill(call.arguments or {}, sources), ensure_ascii=False, separators=(",", ":")
        )

    def _reasoning(self, step: Step, index: int) -> Reasoning | None:
        if step.reasoning is None:
            return None
        signature = hashlib.sha256(f"{self.seed}/reasoning/{index}".encode()).hexdigest()
        return Reasoning(step.reasoning, signature)


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def _reads(view: View, text: str) -> bool:
    """A real model can read text that a framework has serialised as JSON, escapes and all."""
    return text in view.text or json.dumps(text)[1:-1] in view.text
