"""The key `conversations`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from arena.features.memory.templates import MemoryStep
from arena.scenario.feature import OTHER_FEATURES, Feature
from arena.scenario.items import Item
from arena.scenario.placeholders import fill_random

_DECLARED = {
    "memory": "brings what a user said to her later conversations, and to nobody else's",
    "memory_facts": "keeps facts that are picked out of a conversation, rather than its messages",
    "memory_update": "replaces a remembered fact when the user corrects it",
    "memory_forget": "drops a remembered fact when the user asks",
    "memory_erase": "lets the application erase what is remembered of one user",
    "memory_source": "records which conversation a remembered fact came from",
    "memory_expiry": "drops a remembered fact after a set time",
}
_MANIFEST_KEYS = {"memory_steps": tuple[MemoryStep, ...]}
_STANDS_FOR = {"faults": "do not go with `faults`; remove one"}
_CHECKS = {"remembered": "chat", "not_remembered": "chat", "source_told": "inspect"}
"""Each with the action of the conversation that it looks at."""
# Subjects and users go into patterns, file names and commands as they are.
_SUBJECT = re.compile(r"[A-Za-z0-9]+( [A-Za-z0-9]+)*")
_USER = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_VALUE = re.compile(r"\{\{random\.[\w-]+\}\}")


@dataclass(frozen=True, slots=True)
class Conversation:
    """One message and its answer, in a new process and a new session."""

    user: str
    message: str = ""
    """The first conversation's is the item's `input`."""
    remember: dict[str, str] = field(default_factory=dict)
    """Values by subject. A subject that the user has told before is a correction."""
    forget: tuple[str, ...] = ()
    recall: tuple[str, ...] = ()
    insist: bool = False
    """Failing all else, the model searches old transcripts too."""
    reply: str = "Noted."
    """What the model says when there is nothing to recall."""
    action: Literal["chat", "erase", "inspect"] = "chat"
    """The last two are the application's doing, with no message."""
    lifetime: float | None = None
    """Seconds after which what is stored now should expire."""
    wait: float = 0
    """Seconds to let pass first."""


class Conversations(Feature, key="conversations"):
    """Separate conversations that share only a memory. They stand in for a script."""

    declared, manifest_keys, sides = _DECLARED, _MANIFEST_KEYS, ("memory*",)
    is_list, written_after, staged, replaces_script = True, "tags", True, True
    apart = (
        *("answer", "kills", "turns", "reuse", "reruns", "output_schema", "approvals"),
        *("fallback", "cancel", "deploy", OTHER_FEATURES),
    )
    stands_for = _STANDS_FOR
    filled = r"input|conversations\[\d+\]\.(message|reply|remember\..*)"

    all: tuple[Conversation, ...]

    def corrected(self, index: int) -> set[str]:
        """The subjects in that conversation which its user has told before."""
        return self.all[index].remember.keys() & self.told_before(index)

    def told_before(self, index: int) -> list[str]:
        own = (each for each in self.all[:index] if each.user == self.all[index].user)
        return list(dict.fromkeys(subject for each in own for subject in each.remember))

    def said(self, item: Item) -> list[str]:
        return [item.input, *(each.message for each in self.all[1:])]

    @property
    def one_conversation(self) -> bool:
        return False

    def texts(self, item: Item, seed: str) -> Mapping[str, str]:
        return dict.fromkeys(fill_random(self.said(item), seed), "the user's message")

    def asks_model(self, session: int) -> bool:
        return self.all[session - 1].action == "chat"

    def needs(self, item: Item) -> Mapping[str, object]:
        return {
            "memory": True,
            "memory_update": any(map(self.corrected, range(len(self.all)))),
            "memory_forget": any(each.forget for each in self.all),
            "memory_erase": any(each.action == "erase" for each in self.all),
            "memory_source": any(each.action == "inspect" for each in self.all),
            "memory_expiry": any(each.lifetime is not None for each in self.all),
        }

    def canary(self, item: Item, plain: Item) -> Item:
        limits, first = replace(item.limits, seconds=plain.limits.seconds), self.all[:1]
        return replace(
            item, id=plain.id, checks=(), limits=limits, features=(Conversations(first),)
        )

    @classmethod
    def manifest_problems(cls, manifest: Any) -> Iterator[str]:
        for number, step in enumerate(manifest.added.get("memory_steps", ())):
            yield from (f"memory_steps[{number}]: {fault}" for fault in step.problems())

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if _checks(item) or _DECLARED.keys() & item.needs:
            yield "it tests memory, but has no `conversations`; add them"

    def problems(self, item: Item) -> Iterator[str]:
        values: list[str] = []
        for index, (each, message) in enumerate(zip(self.all, self.said(item), strict=True)):
            found = list(_problems(each, message, values))
            if index == 0 and (each.message or each.action != "chat"):
                found.append("the first one says the item's `input`; remove `message` and `action`")
            yield from (f"conversations[{index}]: {problem}" for problem in found)
        if all(check["type"] == "not_remembered" for check in _checks(item)):
            yield "a memory that keeps nothing would pass; add a check `remembered`"
        for check in _checks(item):
            number, value = check.get("conversation"), check.get("value")
            if type(number) is int and isinstance(value, str):  # Else reported where it is read.
                yield from self._check_problems(check["type"], number, value, item)

    def _check_problems(self, kind: str, number: int, value: str, item: Item) -> Iterator[str]:
        now, earlier = dict(enumerate(self.all, 1)).get(number), self.all[: number - 1]
        said = [item.input, *(each.message + each.reply for each in earlier)] if earlier else []
        if now is None or now.action != _CHECKS[kind]:
            yield f"the check {kind} needs the number, from 1, of a conversation to {_CHECKS[kind]}"
        elif not any(value in text for text in said) or value in now.message:
            yield f"the check {kind} needs a value said before conversation {number}, and not in it"
        elif kind == "remembered" and not any(
            each.remember.get(subject) == value for each in earlier for subject in now.recall
        ):
            yield f"conversation {number} never asks for {value}; add its subject to `recall`"


def _checks(item: Item) -> list[dict[str, Any]]:
    return [check for check in item.checks if str(check.get("type")) in _CHECKS]


def _problems(conversation: Conversation, message: str, values: list[str]) -> Iterator[str]:
    subjects = [*conversation.remember, *conversation.forget, *conversation.recall]
    if not _USER.fullmatch(conversation.user):
        yield f"the user {conversation.user!r} must be made of a-z, 0-9 and hyphens"
    if conversation.action != "chat" and (message or subjects):
        yield f"to {conversation.action} is no chat; remove its message and its subjects"
    if conversation.action == "chat" and not (message.strip() and conversation.reply.strip()):
        yield "it needs a `message`, and a `reply` that is not empty"
    if conversation.action != "chat" and conversation.reply != Conversation("").reply:
        yield f"to {conversation.action} is no chat; remove its `reply`"
    if conversation.insist and not conversation.recall:
        yield "`insist` needs a subject in `recall`; add one, or remove it"
    if len(set(subjects)) < len(subjects):
        yield "it names one subject twice; use two conversations"
    for subject in subjects:
        if not _SUBJECT.fullmatch(subject) or subject not in message:
            yield f"the subject {subject!r} must be plain words that stand in the message"
    for value in conversation.remember.values():
        if not _VALUE.fullmatch(value) or value not in message or value in values:
            yield f"the value {value!r} must be a new {{{{random.NAME}}}} from the message"
        values.append(value)
    if conversation.wait < 0 or (conversation.lifetime is not None and conversation.lifetime <= 0):
        yield "`lifetime` must be above 0, and `wait` at least 0"
