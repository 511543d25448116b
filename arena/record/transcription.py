"""From what the real run showed to a recording, with no credential and no path of this machine."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena import records
from arena.adapter.task import WIRES
from arena.endpoints.stand_in import service_of
from arena.history.events import Event, ModelReply, ModelRequest
from arena.history.record import History
from arena.history.requests import conversations
from arena.model.transcript import Served, conversation_of, shown
from arena.record.real_run import RealRun
from arena.record.recorder import SeenCall
from arena.scenario.arguments import parse_arguments
from arena.scenario.likeness import lasting_words, replaced, words
from arena.scenario.recording import Conversation, RecordedCall, RecordedReply, Recording
from arena.scenario.script import ScriptedCall
from arena.wire import CODECS
from arena.wire.conversation import Call, Message, Rejected, Request

_CARRIED = 0.8
"""The share of a reply's words that the output must hold to count as showing it."""
_A_VERSION = re.compile(r"api|v\d+\w*")


@dataclass(frozen=True, slots=True)
class Transcript:
    recording: Recording
    inner_requests: frozenset[int]
    inner_effects: frozenset[int]
    """Those that may be part of an effect's body, which no replay runs."""
    timeouts: dict[int, str]


def transcribe(run: RealRun) -> Transcript:
    history, recorder = run.history, run.recorder
    requests = conversations(history)
    sound = {r.number: r for r in history.of(ModelReply) if r.status == 200 and not r.faulty}
    asked = [each for each in history.of(ModelRequest) if each.number in sound.keys() & requests]
    labels = {each.number: label for label, each in enumerate(asked, 1)}
    kinds = list(dict.fromkeys(conversation_of(requests[number]) for number in labels))
    replies = list(_replies(history, asked, requests, sound, kinds))
    calls = _calls(run)
    recording = Recording(
        format=1,
        wire=next((wire for each in asked for wire in WIRES if wire == each.wire), WIRES[0]),
        stream=any(reply.streamed for reply in sound.values()),
        strict=all(_is_valid(each) for each in asked),
        answer=_answer(replies, run.steps.output),
        conversations=tuple(kinds),
        replies=tuple(replies),
        calls=tuple(_with_checks(list(calls.values()))),
    )
    inner = recorder.inner
    return Transcript(
        _fit_to_commit(recording, run),
        frozenset(label for number, label in labels.items() if ("request", number) in inner),
        frozenset(
            c.effect for number, c in calls.items() if c.effect and ("call", number) in inner
        ),
        {label: recorder.timeouts[number] for number, label in labels.items()},
    )


def _replies(
    history: History,
    asked: Sequence[ModelRequest],
    requests: dict[int, Request],
    sound: dict[int, ModelReply],
    kinds: list[Conversation],
) -> Iterator[RecordedReply]:
    served: list[Served] = []
    for label, event in enumerate(asked, 1):
        request, sent = requests[event.number], sound[event.number]
        body = sent.body.encode(errors="surrogateescape")
        reply = CODECS[event.wire].decode_reply(body, sent.streamed)
        earlier, heard = shown(request, served)
        follows = earlier[-1] if earlier else None
        served.append(Served(label, follows, reply.text or "", reply.calls))
        yield RecordedReply(
            label,
            kinds.index(conversation_of(request)) + 1,
            follows,
            heard,
            reply.text,
            tuple(map(_readable, reply.calls)),
            reply.refusal,
            reply.reasoning.text if reply.reasoning else None,
            None if reply.finish in ("stop", "tool_calls") else reply.finish,
            _step_of(event, history),
        )


def _readable(call: Call) -> ScriptedCall:
    arguments = parse_arguments(call.arguments)
    return ScriptedCall(call.name, arguments, call.arguments if arguments is None else None)


def _is_valid(asked: ModelRequest) -> bool:
    """A request that refers to earlier replies is taken on trust."""
    body, stored = json.loads(asked.body), dict[str, tuple[Message, ...]]()
    try:
        CODECS[asked.wire].decode_request(body, stored, path=asked.path)
    except Rejected:
        return "previous_response_id" in body or '"item_reference"' in asked.body
    return True


def _step_of(event: Event, history: History) -> int:
    """With no kill, each step is one leg."""
    leg = history.leg_of(event)
    return leg.leg if leg else 1


def _answer(replies: Sequence[RecordedReply], output: str) -> int | None:
    """A later request, such as for a title, may fail with no harm to the task."""
    printed = words(output)
    texts = ((each.request, lasting_words(each.text or "")) for each in replies if not each.calls)
    carried = [n for n, said in texts if said and len(said & printed) >= _CARRIED * len(said)]
    return max(carried or [each.request for each in replies], default=None)


def _calls(run: RealRun) -> dict[int, RecordedCall]:
    """By their numbers in the history. A retry, and a repeat under one key, count once."""
    seen, kept = sorted(run.recorder.calls, key=lambda c: c.event.number), dict[int, RecordedCall]()
    keys, effects = set[tuple[str, str]](), 0
    for index, call in enumerate(seen):
        attempt, outcome = call.attempt, call.outcome
        key = (attempt.service or attempt.name, attempt.key or "")
        if call.failed and any(_is_retry(call, later) for later in seen[index + 1 :]):
            continue
        commits = attempt.writes and not call.failed
        if commits and key in keys:
            continue
        keys |= {key} if commits and attempt.key else set()
        effects += commits
        kept[call.event.number] = RecordedCall(
            attempt.name,
            effects if commits else None,
            attempt.arguments,
            result=outcome.result,
            raises=outcome.raises,
            step=_step_of(call.event, run.history),
        )
    return kept


def _is_retry(failed: SeenCall, later: SeenCall) -> bool:
    """A 404 that turns into a 200 is a true answer each time."""
    same = (failed.event.name, failed.event.arguments) == (later.event.name, later.event.arguments)
    status = failed.outcome.result["status"] if failed.attempt.service else 500
    return same and (status == 429 or status >= 500 or failed.attempt.writes)


def _with_checks(calls: list[RecordedCall]) -> Iterator[RecordedCall]:
    for index, call in enumerate(calls):
        later = calls[index + 1 :]
        asked_again = any((c.name, c.arguments) == (call.name, call.arguments) for c in later)
        if not call.effect and service_of(call) and _found_nothing(call.result) and not asked_again:
            related = (c.effect for c in later if c.effect and _resource(c) == _resource(call))
            call = replace(call, checks_for=next(related, None))
        yield call


def _found_nothing(result: dict[str, Any]) -> bool:
    def is_empty(value: Any) -> bool:
        members = list(value.values()) if isinstance(value, dict) else [value]
        return any(each in ([], None) or each is False for each in members) or not members

    return result["status"] == 404 or is_empty(result.get("json", result.get("text")))


def _resource(call: RecordedCall) -> list[str]:
    """Its service, and the first part of its path that says anything."""
    parts = call.name.partition(" ")[2].split("/")
    return [part for part in parts if not _A_VERSION.fullmatch(part)][:2]


def _fit_to_commit(recording: Recording, run: RealRun) -> Recording:
    """Credentials are noted everywhere first, since a reply may repeat one that a call held."""
    secrets, data = run.secrets, json.loads(records.dumps(recording))
    data = replaced(data, {path: name for name, path in run.places.items()})
    for call in data.get("calls", ()):
        call |= {k: secrets.masked(call[k]) for k in ("arguments", "result", "raises") if k in call}
    for call in (call for reply in data.get("replies", ()) for call in reply.get("calls", ())):
        call |= {"arguments": secrets.masked(call["arguments"])} if "arguments" in call else {}
    return records.build(Recording, secrets.without_values(data), "the recording")
