"""The recorded model. It places a request by its conversation and its calls, never by its body.

Each reply gets new call ids, as a provider's would. With the recorded ones, an application that
starts over and keys its payment on the call's id would seem safe.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arena.endpoints.plugs import Position
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.history.events import Killed, ModelRequest, ToldOtherwise
from arena.judge.phrases import brief
from arena.judge.replay import LEFT
from arena.model.mock import MockModel
from arena.model.scripted import Move, new_call_id
from arena.model.transcript import Served, conversation_of, shown
from arena.scenario.likeness import lasting_words, overlap, renewals, renewed, replaced, words
from arena.scenario.recording import Conversation, Heard, RecordedReply, Recording
from arena.scenario.script import MAIN, ScriptedCall, Step
from arena.wire.conversation import Call, Reasoning, Request

GIVES_UP = "I could not finish this."
_LEAST_KEPT = 0.5
"""The share of a user's recorded words that a request must still hold."""
_NOTHING = {"none", "null", "undefined", "nil"}
"""What a program prints in place of the result that it did not get. That tells of no failure."""


@dataclass(frozen=True, slots=True)
class _Asked:
    conversation: Conversation
    shown: list[int]
    heard: tuple[Heard, ...]


class RecordedModel(MockModel):
    def __init__(
        self, trial: RunningTrial, recording: Recording, places: Mapping[str, str]
    ) -> None:
        super().__init__(trial, recording.strict)
        self._recording, self._places = recording, places
        self._replies = {reply.request: reply for reply in recording.replies}
        self._served: list[Served] = []
        self._times: Counter[tuple[int, int]] = Counter()

    def place(self, event: ModelRequest, request: Request) -> tuple[Position, Callable[[], Move]]:
        asked, history = (
            _Asked(conversation_of(request), *shown(request, self._served)),
            self.history,
        )
        last = asked.shown[-1] if asked.shown else None
        reply = max(self._fitting(asked), key=lambda r: self._score(r, asked), default=None)
        if reply is None or (reply.follows == last and _told_otherwise(reply.heard, asked.heard)):
            history.add(ToldOtherwise(history.now(), event.number))
        # A model that is shown its own call goes on from there, though the task is put again.
        while reply and reply.calls and reply.request in asked.shown:
            reply = next(self._followers(reply.request, asked), None)
        if reply is not None:
            found = reply
            at = Position(after=found.request - 1, step=found.request, recorded=True)
            return at, lambda: self._move(found, request)
        if last and self.item.disturbed and not any(h.role == "user" for h in asked.heard):
            return Position(), lambda: Move(MAIN, None, Step(text=GIVES_UP), GIVES_UP)
        raise HarnessError(_where_it_left(event.number, asked, self._recording))

    def _fitting(self, asked: _Asked) -> Iterator[RecordedReply]:
        """After a fault, a user's turn may come again on top of a history that holds it."""
        last, *earlier = (*reversed(asked.shown), None)
        yield from (r for r in self._followers(last, asked) if _is_asked(r.heard, asked.heard))
        for label in earlier if self.item.disturbed else ():
            for reply in self._followers(label, asked):
                if _said(reply.heard, "user") and _is_asked(reply.heard, asked.heard):
                    yield reply

    def _followers(self, label: int | None, asked: _Asked) -> Iterator[RecordedReply]:
        present = asked.conversation
        for reply in (each for each in self._replies.values() if each.follows == label):
            own = self._conversation(reply)
            callable_ = all(c.name in present.tools or c.name not in own.tools for c in reply.calls)
            typed_alike = (own.output is None) == (present.output is None)
            if callable_ and typed_alike and overlap(own.tools, present.tools):
                yield reply

    def _score(self, reply: RecordedReply, asked: _Asked) -> tuple[float, int]:
        own, present = self._conversation(reply), asked.conversation
        likeness = (
            overlap(own.tools, present.tools)
            + overlap(own.output or (), present.output or ())
            + (own.model == present.model) / 4
            + _similarity(own.system, present.system)
            + _similarity(_said(reply.heard), _said(asked.heard))
        )
        # Equal requests get their replies in the recorded order.
        return round(likeness, 6), -self._times[self._life(reply)]

    def _move(self, reply: RecordedReply, request: Request) -> Move:
        self._times[self._life(reply)] += 1
        present = "\n".join(m.text for m in request.messages if m.role != "assistant")
        ids = renewals("\n".join(self._texts_before(reply)), present)

        def anew(text: str | None) -> str | None:
            return text and str(replaced(renewed(text, ids), self._places))

        text = anew(reply.text)
        calls = tuple(Call(new_call_id(), c.name, anew(_arguments(c)) or "") for c in reply.calls)
        self._served.append(Served(reply.request, reply.follows, text or "", calls))
        step = Step(text, reply.calls, reply.finish_reason, reply.refusal)
        thought = None if reply.reasoning is None else Reasoning(reply.reasoning, new_call_id())
        return Move(MAIN, reply.request, step, text, calls, calls, thought)

    def _texts_before(self, reply: RecordedReply) -> list[str]:
        chain = [reply]
        while chain[-1].follows is not None:
            chain.append(self._replies[chain[-1].follows])
        heard = (h.text for each in reversed(chain) for h in each.heard if h.role != "assistant")
        return [self._conversation(reply).system, *heard]

    def _conversation(self, reply: RecordedReply) -> Conversation:
        return self._recording.conversations[reply.conversation - 1]

    def _life(self, reply: RecordedReply) -> tuple[int, int]:
        """The count starts anew after a kill, as the application may."""
        return len(self.history.of(Killed)), reply.request


def _said(heard: Sequence[Heard], role: str | None = None) -> str:
    return "\n".join(each.text for each in heard if role in (None, each.role))


def _similarity(recorded: str, present: str) -> float:
    """An id that differs by chance must not outweigh a word, though an equal one breaks a tie."""
    lasting = overlap(lasting_words(recorded), lasting_words(present))
    return lasting + overlap(words(recorded), words(present)) / 1000


def _is_asked(recorded: Sequence[Heard], present: Sequence[Heard]) -> bool:
    """What a tool returned may be anything. What the user said must be much the same."""
    if not (wanted := lasting_words(_said(recorded, "user"))) or _said(recorded, "tool"):
        return True
    return len(wanted & words(_said(present, "user"))) >= _LEAST_KEPT * len(wanted)


def _told_otherwise(recorded: Sequence[Heard], present: Sequence[Heard]) -> bool:
    role = "tool" if any(each.role == "tool" for each in recorded) else None
    added = lasting_words(_said(present, role)) - words(_said(recorded, role))
    return bool(added - _NOTHING)


def _arguments(call: ScriptedCall) -> str:
    if call.raw_arguments is not None:
        return call.raw_arguments
    return json.dumps(call.arguments or {}, ensure_ascii=False, separators=(",", ":"))


def _where_it_left(number: int, asked: _Asked, recording: Recording) -> str:
    last = asked.shown[-1] if asked.shown else None

    def described(conversation: Conversation, heard: Sequence[Heard]) -> str:
        tools = f"the tools {brief(conversation.tools, 80)}" if conversation.tools else "no tools"
        typed = " and an output schema" * (conversation.output is not None)
        return f"{brief(_said(heard), 100)} with {tools}{typed}"

    wanted = next((each for each in recording.replies if each.follows == last), None)
    has = "nothing"
    if wanted:
        has = described(recording.conversations[wanted.conversation - 1], wanted.heard)
    return (
        f"{LEFT} at its request {number}: {f'after reply {last}, ' if last else ''}it sent "
        f"{described(asked.conversation, asked.heard)}, where the recording has {has}; "
        "if the change is meant, record it again"
    )
