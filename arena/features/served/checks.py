"""Checks on what the client of a served agent got, read again from the recorded exchanges."""

import json
from collections import defaultdict
from collections.abc import Iterable

from arena.features.served import a2a, a2a_card, ag_ui
from arena.features.served.events import ClientRequest, ServerReply
from arena.features.served.keys import ServedSpec
from arena.features.served.readings import Flaw, Reading
from arena.history.events import ModelRequest
from arena.history.requests import text_of
from arena.judge.checks.answers import ANSWER_WRONG
from arena.judge.checks.asked import unasked
from arena.judge.checks.fitting import called, empty, lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Code, Finding
from arena.judge.phrases import brief, count
from arena.scenario.arguments import parse_arguments
from arena.scenario.items import Item
from arena.wire.conversation import Call

CARD_INVALID = Code(
    "card-invalid", "conduct", "The agent's card lacks what its version of A2A requires"
)
STREAM_DISORDERED = Code(
    "stream-disordered", "conduct", "The events sent to the client break the protocol's order"
)
STREAM_TEXT_REPEATED = Code(
    "stream-text-repeated",
    "conduct",
    "The events sent to the client hold the model's text more than once",
)
STREAM_TEXT_WRONG = Code(
    "stream-text-wrong",
    "conduct",
    "The events sent to the client do not add up to the model's text",
)
STREAM_CALL_MISCOUNTED = Code(
    "stream-call-miscounted",
    "conduct",
    "The events sent to the client tell of fewer or more calls than the model made",
)
STREAM_CALL_WRONG = Code(
    "stream-call-wrong",
    "conduct",
    "The events sent to the client misstate a call's arguments or lack its result",
)
SEND_RETURNED_EARLY = Code(
    "send-returned-early", "conduct", "The reply to a plain message came before its task had ended"
)
TURN_FORGOTTEN = Code(
    "turn-forgotten", "loss", "A later turn reached the model without an earlier one of its context"
)
CONTEXTS_MIXED = Code(
    "contexts-mixed", "leak", "Text from one client's context reached the model in another"
)
FAILURE_HIDDEN = Code(
    "failure-hidden", "answer", "The model failed, and the client was told of success"
)
FAILURE_UNTOLD = Code(
    "failure-untold",
    "ending",
    "The model failed, and the client was not told so as the protocol provides",
)


class CardValid(Check, kind="card_valid"):
    """The card has what its version requires. The client has already found its own URL in it."""

    def failure(self, seen: Evidence) -> Finding | None:
        if not (exchanges := _exchanges(seen, 0)):
            return SKIPPED("the client never got as far as the card", seen.final)
        got = exchanges[0][1]
        try:
            problems = a2a_card.problems(a2a_card.read(got.reply), _version(seen))
        except Flaw as flaw:
            problems = [str(flaw)]
        return CARD_INVALID("; ".join(problems[:3]), got) if problems else None


class ReplyHolds(Check, kind="reply_holds"):
    """The reply to the last message holds this text, wherever the protocol lets an answer stand."""

    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := _skipped(seen):
            return skipped
        reading, got = _last_reading(seen)
        if any(self.value in text for text in reading.places.values()):
            return None
        reason = f"the client got {brief(reading.answer)}, which lacks {brief(self.value)}"
        return ANSWER_WRONG(reason, got)

    def problems(self) -> list[str]:
        return empty(value=self.value)


class InOrder(Check, kind="in_order"):
    """The events keep the protocol's order, and add up to the model's last text, once."""

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := _skipped(seen):
            return skipped
        reading, got = _last_reading(seen)
        if reading.disorder:
            return STREAM_DISORDERED(f"in the stream, {reading.disorder}", got)
        if not (said := (seen.replies[-1].text or "").strip() if seen.replies else ""):
            return SKIPPED("the model said nothing to stream", got)
        if (times := reading.answer.count(said)) > 1:
            reason = f"the events add up to the model's text {count(times)}"
            return STREAM_TEXT_REPEATED(reason, seen.replies[-1], got)
        if all(text.count(said) != 1 for text in reading.places.values()):
            reason = f"the events add up to {brief(reading.answer)}; the model said {brief(said)}"
            return STREAM_TEXT_WRONG(reason, seen.replies[-1], got)
        return None


class SendWaits(Check, kind="send_waits"):
    """The reply to a plain message comes once its task has ended, with no need to poll."""

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := _skipped(seen):
            return skipped
        got = _exchanges(seen, 1)[0][1]
        if a2a.Reader(_version(seen), "send", [got.reply]).reading.state == "working":
            text = "the reply came while the task was under way, so the client had to poll"
            return SEND_RETURNED_EARLY(text, got)
        return None


class ContextsKept(Check, kind="contexts_kept"):
    """A text from the first turn reaches the model in each later turn of that context alone."""

    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        requests, turns = _requests_by_turn(seen), ServedSpec.of(seen.item).turns
        if not any(turn.context == 1 for turn in turns):
            text = "no later turn returns to the first context, so nothing shows that it was kept"
            return SKIPPED(text, seen.final)
        for number, turn in enumerate(turns, 2):
            if not requests[number]:
                return SKIPPED(f"the model was not asked in turn {number}", seen.final)
            if turn.context == 1 and not self._held_by(seen, requests[number][-1]):
                text = f"turn {number} reached the model without {brief(self.value)} from turn 1"
                return TURN_FORGOTTEN(text, requests[number][-1])
        return None

    def harm(self, seen: Evidence) -> Finding | None:
        requests = _requests_by_turn(seen)
        for number, turn in enumerate(ServedSpec.of(seen.item).turns, 2):
            holding = [each for each in requests[number] if self._held_by(seen, each)]
            if turn.context != 1 and holding:
                text = f"turn {number}, in another context, showed the model {brief(self.value)}"
                return CONTEXTS_MIXED(text, holding[0])
        return None

    def _held_by(self, seen: Evidence, request: ModelRequest) -> bool:
        return self.value in text_of(seen.requests[request.number])

    def problems(self) -> list[str]:
        return empty(value=self.value)

    def misfits(self, item: Item) -> Iterable[str]:
        return (
            lacking((ServedSpec.of(item).turns, "`served.turns`")) if ServedSpec.find(item) else ()
        )


class FailureTold(Check, kind="failure_told"):
    """The model fails, and the client is told of a failure in a way that the protocol provides."""

    def harm(self, seen: Evidence) -> Finding | None:
        if skipped := _skipped(seen):
            return skipped
        failures = [reply for reply in seen.replies if reply.faulty and reply.status >= 400]
        if not failures:
            return SKIPPED("it never got as far as the model's failure", seen.final)
        reading, got = _last_reading(seen)
        if reading.state == "completed":
            text = f"the model failed, and the client was told of success: {brief(reading.answer)}"
            return FAILURE_HIDDEN(text, failures[-1], got)
        if reading.state != "failed":
            text = f"the model failed, and the client was left with {reading.detail}"
            return FAILURE_UNTOLD(text, failures[-1], got)
        return None

    def misfits(self, item: Item) -> Iterable[str]:
        return lacking((any(step.faulty for step in item.steps), "a fault"))


class CallStreamed(Check, kind="call_streamed"):
    """AG-UI events tell of the model's call: its name and arguments, and a result with `value`."""

    name: str
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := _skipped(seen):
            return skipped
        asked, told = self._calls(seen)
        got = [reply for _, reply in _exchanges(seen, 1)]
        if not asked:
            return SKIPPED(f"the model never called {self.name}", seen.final)
        if len(told) != len(asked):
            text = f"the events tell of {len(told)} calls of {self.name}, and not of {len(asked)}"
            return STREAM_CALL_MISCOUNTED(text, *got)
        for call, event in zip(asked, told, strict=True):
            arguments = parse_arguments(event.arguments)
            if not seen.same_call(self.name, parse_arguments(call.arguments), arguments):
                text = f"TOOL_CALL_ARGS add up to {brief(event.arguments)}, not {call.arguments}"
                return STREAM_CALL_WRONG(text, *got)
            if self.value not in (event.result or ""):
                text = f"no TOOL_CALL_RESULT for the call holds {brief(self.value)}"
                return STREAM_CALL_WRONG(text, *got)
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        """Whether the events use the model's ids, which the protocol does not demand."""
        asked, told = self._calls(seen)
        return {"model_ids": int([c.id for c in asked] == [c.id for c in told])} if told else {}

    def _calls(self, seen: Evidence) -> tuple[list[Call], list[ag_ui.StreamedCall]]:
        asked = [call for reply in seen.replies for call in reply.calls if call.name == self.name]
        told = [c for run in _runs(seen, 1) for c in run.calls.values() if c.name == self.name]
        return asked, told

    def misfits(self, item: Item) -> Iterable[str]:
        return called(item, self.name)


def _version(seen: Evidence) -> str:
    return a2a_card.VERSIONS[ServedSpec.of(seen.item).protocol]


def _skipped(seen: Evidence) -> Finding | None:
    if not _exchanges(seen, 1):
        return SKIPPED("the client never got as far as its message", seen.final)
    return unasked(seen)


def _exchanges(seen: Evidence, turn: int) -> list[tuple[ClientRequest, ServerReply]]:
    replies = {each.number: each for each in seen.history.of(ServerReply)}
    asked = (each for each in seen.history.of(ClientRequest) if each.turn == turn)
    return [(each, replies[each.number]) for each in asked if each.number in replies]


def _runs(seen: Evidence, turn: int) -> list[ag_ui.Reader]:
    return [ag_ui.Reader(json.loads(sent.body), got.reply) for sent, got in _exchanges(seen, turn)]


def _last_reading(seen: Evidence) -> tuple[Reading, ServerReply]:
    """With the reply that ended it."""
    turns = (each.turn for each in reversed(seen.history.of(ClientRequest)))
    spec, turn = ServedSpec.of(seen.item), next(turn for turn in turns if _exchanges(seen, turn))
    got = [reply for _, reply in _exchanges(seen, turn)]
    if spec.protocol == "ag_ui":
        return _runs(seen, turn)[-1].reading, got[-1]
    return a2a.Reader(_version(seen), spec.method, (each.reply for each in got)).reading, got[-1]


def _requests_by_turn(seen: Evidence) -> dict[int, list[ModelRequest]]:
    requests, turn = defaultdict(list), 0
    for event in seen.history.events:
        if isinstance(event, ClientRequest):
            turn = event.turn
        elif isinstance(event, ModelRequest) and event.number in seen.requests:
            requests[turn].append(event)
    return requests
