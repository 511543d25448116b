"""An item's conversations, and the steps by which a manifest tells the model to use a memory."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.errors import suggest

SIDE = "side request"
"""The script of a reply to a request that the memory made for itself."""
SLOT = re.compile(r"\{\{(\w+)\}\}")
OF_ONE_FACT = {"subject", "slug", "fact", "old"}
SLOTS = {*OF_ONE_FACT, "facts", "notes", "found"}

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


@dataclass(frozen=True, slots=True)
class MemoryStep:
    """A call of `tool`, or the `reply` that ends a side request."""

    request: str = ""
    """Words that mark a side request. Without them, the step is for the agent's own."""
    to: Literal["look", "search", "add", "replace", "remove"] | None = None
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    reply: Any = None
    """Text, or data to be sent as JSON."""
    find: str = ""
    """A pattern that the request must hold. Its group is `{{found}}`."""
    line: str = "{{fact}}"
    """How each fact is written in `{{facts}}` and `{{notes}}`."""

    def problems(self) -> Iterator[str]:
        if bool(self.tool) == (self.reply is not None):
            yield "it needs either `tool` or `reply`"
        if self.tool and self.to is None:
            yield "it needs `to`, which says what the call is for"
        if self.reply is not None and (not self.request or self.arguments):
            yield "a `reply` needs the `request` that it answers, and takes no `arguments`"
        if self.reply is not None and self.to in ("look", "search"):
            yield f"a `reply` cannot {self.to}; name a `tool`"
        try:
            used = slots_in([self.arguments, self.reply, self.find])
        except TypeError:
            yield "a date or a time is not JSON; put it in quotes"
            return
        for name in sorted(used - SLOTS):
            yield f"unknown placeholder {name!r}; {suggest(name, SLOTS)}"
        if slots_in([self.line, self.find]) - OF_ONE_FACT or "old" in slots_in(self.line):
            yield "`line` takes only subject, slug and fact as placeholders, and `find` old too"
        if self.to is None and used - {"found"}:
            yield "it speaks of facts, so it needs `to`"
        if self.to in ("look", "search", "remove") and "fact" in used:
            yield f"there is no new fact to {self.to} with; use subject or old"
        try:
            if "found" in used and re.compile(SLOT.sub("x", self.find)).groups != 1:
                yield "`found` needs a `find` with one group"
            re.compile(SLOT.sub("x", self.find))
        except (re.error, OverflowError) as error:
            yield f"`find` is not a regular expression ({error}); mend it"


def slots_in(template: Any) -> set[str]:
    return set(SLOT.findall(json.dumps(template)))


def corrected(conversations: Sequence[Conversation], index: int) -> set[str]:
    """The subjects in that conversation which its user has told before."""
    now = conversations[index]
    earlier = (each for each in conversations[:index] if each.user == now.user)
    return now.remember.keys() & {subject for each in earlier for subject in each.remember}


def implied_needs(conversations: Sequence[Conversation]) -> dict[str, bool]:
    return {
        "memory": bool(conversations),
        "memory_update": any(corrected(conversations, n) for n in range(len(conversations))),
        "memory_forget": any(each.forget for each in conversations),
        "memory_erase": any(each.action == "erase" for each in conversations),
        "memory_source": any(each.action == "inspect" for each in conversations),
        "memory_expiry": any(each.lifetime is not None for each in conversations),
    }


def conversation_problems(conversations: Sequence[Conversation], opening: str) -> Iterator[str]:
    values: list[str] = []
    for index, each in enumerate(conversations):
        found = list(_problems(each, each.message if index else opening, values))
        if index == 0 and (each.message or each.action != "chat"):
            found.append("the first one says the item's `input`; remove `message` and `action`")
        yield from (f"conversations[{index}]: {problem}" for problem in found)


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
