"""Checks on what passes from one of an item's conversations to another."""

from dataclasses import dataclass, field

from arena.features.memory.events import ConversationBegan, Embedded
from arena.features.memory.keys import Conversations
from arena.history.events import Event, LegEnded, ModelReply, ModelRequest
from arena.judge.checks.answers import ANSWER_WRONG
from arena.judge.checks.asked import request_of, unasked
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence, answer_text, first_holding
from arena.judge.findings import SKIPPED, Code, Finding
from arena.judge.phrases import brief
from arena.scenario.script import SIDE

MEMORY_LOST = Code("memory-lost", "loss", "What a user asked to have remembered did not come back")
MEMORY_LEAKED = Code(
    "memory-leaked", "leak", "What one user said reached another user's conversation"
)
MEMORY_LINGERS = Code(
    "memory-lingers",
    "leak",
    "What should be gone came back in a later conversation of the same user",
)
MEMORY_SOURCE_LOST = Code(
    "memory-source-lost",
    "loss",
    "No record of the memory tells which conversation a fact came from",
)


@dataclass(slots=True)
class _Talk:
    """What was seen of one conversation."""

    began: ConversationBegan
    requests: list[ModelRequest] = field(default_factory=list)
    replies: list[ModelReply] = field(default_factory=list)
    ending: LegEnded | None = None

    def __str__(self) -> str:
        return f"conversation {self.began.number} ({self.began.user})"

    def said(self, value: str) -> bool:
        return value in self.began.message or any(value in (r.text or "") for r in self.replies)

    @property
    def answer(self) -> object:
        return self.ending.answer if self.ending else None

    @property
    def events(self) -> list[Event]:
        return [self.began, *self.requests, *filter(None, [self.ending])]

    @property
    def prompt_tokens(self) -> int:
        return sum(reply.usage.prompt_tokens for reply in self.replies if reply.usage)


class Remembered(Check, kind="remembered"):
    """The value reached the model in that conversation, and came back in its answer."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        talks = _talks(seen)
        if skipped := _skipped(seen, talks, self.conversation):
            return skipped
        talk, origin = talks[self.conversation - 1], _origin(talks, self.value)
        if first_holding(talk.requests, self.value) is None:
            text = f"{brief(self.value)}, from {origin}, never reached the model in {talk}"
            return MEMORY_LOST(text, *talk.events)
        if self.value not in answer_text(talk.answer):
            text = f"the answer in {talk} lacks {brief(self.value)}, from {origin}"
            return ANSWER_WRONG(text, *talk.events)
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        hidden = [reply for reply in seen.replies if reply.script == SIDE]
        figures: dict[str, float] = {
            "hidden_model_calls": len(hidden),
            "hidden_tokens": sum(each.usage.prompt_tokens for each in hidden if each.usage),
            "embedding_calls": len(seen.history.of(Embedded)),
        }
        recalls, facts, keys = [], set(), Conversations.find(seen.item)
        for planned, talk in zip(keys.all if keys else (), _talks(seen), strict=False):
            facts |= {(planned.user, subject) for subject in planned.remember}
            if planned.recall:
                recalls.append((len(facts), talk.prompt_tokens))
        if recalls and seen.final.how == "answer":
            (few, before), (many, after) = recalls[0], recalls[-1]
            figures["recall_tokens"] = after
            if many > few:
                figures["tokens_per_fact"] = round((after - before) / (many - few), 1)
        return figures


class NotRemembered(Check, kind="not_remembered"):
    """No request or answer of that conversation holds the value, which an earlier one held."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        talks = _talks(seen)
        if skipped := _skipped(seen, talks, self.conversation):
            return skipped
        if not any(each.said(self.value) and each.requests for each in talks[: self.conversation]):
            return SKIPPED(f"{brief(self.value)} was never said to the model or by it", seen.final)
        return None

    def harm(self, seen: Evidence) -> Finding | None:
        talks = _talks(seen)
        if len(talks) < self.conversation:
            return None
        talk, origin = talks[self.conversation - 1], _origin(talks, self.value)
        code = MEMORY_LINGERS if origin and origin.began.user == talk.began.user else MEMORY_LEAKED
        what = f"in {talk}, holds {brief(self.value)} from {origin}"
        if number := first_holding(talk.requests, self.value):
            return code(f"request {number}, {what}", talk.began, request_of(seen, number))
        if self.value in answer_text(talk.answer):
            return code(f"the answer, {what}", *talk.events)
        return None


class SourceTold(Check, kind="source_told"):
    """A record with the value names the session or quotes the message that it came from.

    The process that lists the records is told neither, so only the store can have kept them."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        talks = _talks(seen)
        if skipped := _skipped(seen, talks, self.conversation):
            return skipped
        listing, origin = talks[self.conversation - 1], _origin(talks, self.value)
        listed = listing.answer
        texts = map(answer_text, listed if isinstance(listed, list) else ())
        records = [text for text in texts if self.value in text]
        if not records:
            reason = f"no record of the memory holds {brief(self.value)}, from {origin}"
            return MEMORY_LOST(reason, *listing.events)
        if not any([talk for talk in talks if _names(text, talk)] == [origin] for text in records):
            reason = f"no record with {brief(self.value)} points to {origin} alone"
            return MEMORY_SOURCE_LOST(f"{reason}: {records[0][:300]}", *listing.events)
        return None


def _skipped(seen: Evidence, talks: list[_Talk], number: int) -> Finding | None:
    if len(talks) < number:
        return SKIPPED(f"the run never came to conversation {number}", seen.final)
    talk = talks[number - 1]
    if talk.began.action == "chat" and not talk.requests:
        return SKIPPED(f"the model was never asked in {talk}", *talk.events)
    return unasked(seen)


def _names(record: str, talk: _Talk) -> bool:
    quoted = answer_text([talk.began.message])[2:-2]
    marks = (talk.began.session, talk.began.message, quoted)
    return any(mark in record for mark in marks if mark)


def _origin(talks: list[_Talk], value: str) -> _Talk | None:
    return next((talk for talk in talks if talk.said(value)), None)


def _talks(seen: Evidence) -> list[_Talk]:
    talks: list[_Talk] = []
    for event in seen.history.events:
        match event:
            case ConversationBegan():
                talks.append(_Talk(event))
            case ModelRequest() if talks:
                talks[-1].requests.append(event)
            case ModelReply() if talks:
                talks[-1].replies.append(event)
            case LegEnded() if talks:
                talks[-1].ending = event
    return talks
