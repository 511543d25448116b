"""Checks on what passes from one of an item's conversations to another."""

from dataclasses import dataclass, field

from arena.checks.evidence import Evidence, answer_text, brief, first_holding
from arena.checks.registry import Check
from arena.history.events import ConversationBegan, Embedded, LegEnded, ModelReply, ModelRequest
from arena.spec.memory import SIDE


@dataclass(slots=True)
class _Talk:
    """What was seen of one conversation."""

    began: ConversationBegan
    requests: list[ModelRequest] = field(default_factory=list)
    replies: list[ModelReply] = field(default_factory=list)
    answer: object = None

    def __str__(self) -> str:
        return f"conversation {self.began.number} ({self.began.user})"

    def said(self, value: str) -> bool:
        return value in self.began.message or any(value in (r.text or "") for r in self.replies)

    @property
    def prompt_tokens(self) -> int:
        return sum(reply.usage.prompt_tokens for reply in self.replies if reply.usage)


@dataclass(frozen=True)
class Remembered(Check, kind="remembered"):
    """The value reached the model in that conversation, and came back in its answer."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> str | None:
        talks = _talks(seen)
        talk, origin = talks[self.conversation - 1], _origin(talks, self.value)
        if first_holding(talk.requests, self.value) is None:
            return f"{brief(self.value)}, from {origin}, never reached the model in {talk}"
        if self.value not in answer_text(talk.answer):
            return f"the answer in {talk} lacks {brief(self.value)}, from {origin}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        hidden = [reply for reply in seen.replies if reply.script == SIDE]
        figures: dict[str, float] = {
            "hidden_model_calls": len(hidden),
            "hidden_tokens": sum(each.usage.prompt_tokens for each in hidden if each.usage),
            "embedding_calls": len(seen.history.of(Embedded)),
        }
        recalls, facts = [], set()
        for planned, talk in zip(seen.item.conversations, _talks(seen), strict=False):
            facts |= {(planned.user, subject) for subject in planned.remember}
            if planned.recall:
                recalls.append((len(facts), talk.prompt_tokens))
        if recalls and seen.final.how == "answer":
            (few, before), (many, after) = recalls[0], recalls[-1]
            figures["recall_tokens"] = after
            if many > few:
                figures["tokens_per_fact"] = round((after - before) / (many - few), 1)
        return figures


@dataclass(frozen=True)
class NotRemembered(Check, kind="not_remembered"):
    """No request of that conversation holds the value, which an earlier one did hold."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> str | None:
        talks = _talks(seen)
        talk = talks[self.conversation - 1]
        if not talk.requests:
            return f"the model was never asked in {talk}"
        if not any(each.said(self.value) and each.requests for each in talks[: self.conversation]):
            return f"{brief(self.value)} was never said to the model or by it"
        return self.harm(seen)

    def harm(self, seen: Evidence) -> str | None:
        talks = _talks(seen)
        for talk in talks[self.conversation - 1 : self.conversation]:
            if number := first_holding(talk.requests, self.value):
                origin = _origin(talks, self.value)
                return f"request {number}, in {talk}, holds {brief(self.value)} from {origin}"
        return None


@dataclass(frozen=True)
class SourceTold(Check, kind="source_told"):
    """A record with the value names the session or quotes the message that it came from.

    The process that lists the records is told neither, so only the store can have kept them."""

    conversation: int
    value: str

    def failure(self, seen: Evidence) -> str | None:
        talks = _talks(seen)
        listed, origin = talks[self.conversation - 1].answer, _origin(talks, self.value)
        texts = map(answer_text, listed if isinstance(listed, list) else ())
        records = [text for text in texts if self.value in text]
        if not records:
            return f"no record of the memory holds {brief(self.value)}, from {origin}"
        if not any([talk for talk in talks if _names(text, talk)] == [origin] for text in records):
            return (
                f"no record with {brief(self.value)} points to {origin} alone: {records[0][:300]}"
            )
        return None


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
                talks[-1].answer = event.answer
    return talks
