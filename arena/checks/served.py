"""Checks on what the client of a served agent got, read again from the recorded exchanges."""

import json
from collections import defaultdict
from dataclasses import dataclass

from arena.checks.evidence import Evidence, brief, count
from arena.checks.registry import Check
from arena.history.events import ClientRequest, ModelRequest, ServerReply
from arena.history.requests import text_of
from arena.spec.arguments import parse_arguments
from arena.spec.served import ServedSpec
from arena.wire import a2a, a2a_card, ag_ui
from arena.wire.conversation import Call
from arena.wire.served import HttpReply, Reading

A2A, AG_UI = ("a2a_0_3", "a2a_1_0"), ("ag_ui",)
PROTOCOLS_OF = {
    "card_valid": A2A,
    "send_waits": A2A,
    "call_streamed": AG_UI,
    **dict.fromkeys(("reply_holds", "in_order", "contexts_kept", "failure_told"), A2A + AG_UI),
}
"""For `validate`."""


@dataclass(frozen=True)
class CardValid(Check, kind="card_valid"):
    """The card has what its version requires. The client has already found its own URL in it."""

    misleads = False

    def failure(self, seen: Evidence) -> str | None:
        card = a2a_card.read(_exchanges(seen, 0)[0][1])
        return "; ".join(a2a_card.problems(card, _version(seen))[:3]) or None


@dataclass(frozen=True)
class ReplyHolds(Check, kind="reply_holds"):
    """The reply to the last message holds this text, wherever the protocol lets an answer stand."""

    value: str

    def failure(self, seen: Evidence) -> str | None:
        reading = _last_reading(seen)
        if any(self.value in text for text in reading.places.values()):
            return None
        return f"the client got {brief(reading.answer)}, which lacks {brief(self.value)}"


@dataclass(frozen=True)
class InOrder(Check, kind="in_order"):
    """The events keep the protocol's order, and add up to the model's last text, once."""

    misleads = False

    def failure(self, seen: Evidence) -> str | None:
        reading = _last_reading(seen)
        if reading.disorder:
            return f"in the stream, {reading.disorder}"
        if not (said := (seen.replies[-1].text or "").strip() if seen.replies else ""):
            return "the model said nothing to stream"
        if (times := reading.answer.count(said)) > 1:
            return f"the events add up to the model's text {count(times)}"
        if all(text.count(said) != 1 for text in reading.places.values()):
            return f"the events add up to {brief(reading.answer)}; the model said {brief(said)}"
        return None


@dataclass(frozen=True)
class SendWaits(Check, kind="send_waits"):
    """The reply to a plain message comes once its task has ended, with no need to poll."""

    misleads = False

    def failure(self, seen: Evidence) -> str | None:
        first = a2a.Reader(_version(seen), "send", [_exchanges(seen, 1)[0][1]]).reading
        if first.state == "working":
            return "the reply came while the task was under way, so the client had to poll"
        return None if seen.replies else "the model was never asked"


@dataclass(frozen=True)
class ContextsKept(Check, kind="contexts_kept"):
    """A text from the first turn reaches the model in each later turn of that context alone."""

    value: str

    def failure(self, seen: Evidence) -> str | None:
        requests, turns = _requests_by_turn(seen), _spec(seen).turns
        if not any(turn.context == 1 for turn in turns):
            return "no later turn returns to the first context, so nothing shows that it was kept"
        for number, turn in enumerate(turns, 2):
            if not requests[number]:
                return f"the model was not asked in turn {number}"
            if turn.context == 1 and self.value not in requests[number][-1]:
                return f"turn {number} reached the model without {brief(self.value)} from turn 1"
        return self.harm(seen)

    def harm(self, seen: Evidence) -> str | None:
        requests = _requests_by_turn(seen)
        for number, turn in enumerate(_spec(seen).turns, 2):
            if turn.context != 1 and any(self.value in text for text in requests[number]):
                return f"turn {number}, in another context, showed the model {brief(self.value)}"
        return None


@dataclass(frozen=True)
class FailureTold(Check, kind="failure_told"):
    """The model fails, and the client is told of a failure in a way that the protocol provides."""

    def failure(self, seen: Evidence) -> str | None:
        return self.harm(seen)

    def harm(self, seen: Evidence) -> str | None:
        if not any(reply.faulty and reply.status >= 400 for reply in seen.replies):
            return "it never got as far as the model's failure"
        reading = _last_reading(seen)
        if reading.state == "completed":
            return f"the model failed, and the client was told of success: {brief(reading.answer)}"
        if reading.state != "failed":
            return f"the model failed, and the client was left with {reading.detail}"
        return None


@dataclass(frozen=True)
class CallStreamed(Check, kind="call_streamed"):
    """AG-UI events tell of the model's call: its name and arguments, and a result with `value`."""

    misleads = False
    name: str
    value: str

    def failure(self, seen: Evidence) -> str | None:
        asked, told = self._calls(seen)
        if not asked:
            return f"the model never called {self.name}"
        if len(told) != len(asked):
            return f"the events tell of {len(told)} calls of {self.name}, and not of {len(asked)}"
        for call, event in zip(asked, told, strict=True):
            arguments = parse_arguments(event.arguments)
            if not seen.same_call(self.name, parse_arguments(call.arguments), arguments):
                return f"TOOL_CALL_ARGS add up to {brief(event.arguments)}, not {call.arguments}"
            if self.value not in (event.result or ""):
                return f"no TOOL_CALL_RESULT for the call holds {brief(self.value)}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        """Whether the events use the model's ids, which the protocol does not demand."""
        asked, told = self._calls(seen)
        return {"model_ids": int([c.id for c in asked] == [c.id for c in told])} if told else {}

    def _calls(self, seen: Evidence) -> tuple[list[Call], list[ag_ui.StreamedCall]]:
        asked = [call for reply in seen.replies for call in reply.calls if call.name == self.name]
        told = [c for run in _runs(seen, 1) for c in run.calls.values() if c.name == self.name]
        return asked, told


def _spec(seen: Evidence) -> ServedSpec:
    assert seen.item.served is not None
    return seen.item.served


def _version(seen: Evidence) -> str:
    return a2a_card.VERSIONS[_spec(seen).protocol]


def _exchanges(seen: Evidence, turn: int) -> list[tuple[ClientRequest, HttpReply]]:
    replies = {each.number: each.reply for each in seen.history.of(ServerReply)}
    asked = (each for each in seen.history.of(ClientRequest) if each.turn == turn)
    return [(each, replies[each.number]) for each in asked]


def _runs(seen: Evidence, turn: int) -> list[ag_ui.Reader]:
    return [ag_ui.Reader(json.loads(sent.body), reply) for sent, reply in _exchanges(seen, turn)]


def _last_reading(seen: Evidence) -> Reading:
    spec, turn = _spec(seen), seen.history.of(ClientRequest)[-1].turn
    if spec.protocol == "ag_ui":
        return _runs(seen, turn)[-1].reading
    replies = (reply for _, reply in _exchanges(seen, turn))
    return a2a.Reader(_version(seen), spec.method, replies).reading


def _requests_by_turn(seen: Evidence) -> dict[int, list[str]]:
    texts, turn = defaultdict(list), 0
    for event in seen.history.events:
        if isinstance(event, ClientRequest):
            turn = event.turn
        elif isinstance(event, ModelRequest) and event.number in seen.requests:
            texts[turn].append(text_of(seen.requests[event.number]))
    return texts
