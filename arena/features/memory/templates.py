"""A manifest's `memory_steps`, and how one is filled with what the model has read."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.errors import suggest

Slots = Mapping[str, str]
SLOT = re.compile(r"\{\{(\w+)\}\}")
OF_ONE_FACT = {"subject", "slug", "fact", "old"}
SLOTS = {*OF_ONE_FACT, "facts", "notes", "found"}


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


@dataclass(frozen=True, slots=True)
class Fact:
    subject: str
    value: str

    def __str__(self) -> str:
        # The subject comes first, for stores that name a note by its opening. The tail makes a
        # correction differ in one word of many, so that a bag of words finds the two alike.
        return (
            f"The {self.subject} of this user is {self.value}, "
            "and they asked us to keep it in mind."
        )


def slots_of(subject: str, new: Fact | None = None, old: Fact | None = None) -> Slots:
    known = {"subject": subject, "slug": subject.lower().replace(" ", "-"), "fact": new, "old": old}
    return {name: str(value) for name, value in known.items() if value}


def filled(
    step: MemoryStep, facts: Sequence[Slots], notes: Sequence[Fact], text: str
) -> list[tuple[list[str], Any]]:
    """The step's arguments or reply, as often as it is to be said, with the subjects of each."""
    template = step.arguments if step.tool else step.reply
    needed = slots_in([template, step.find]) & OF_ONE_FACT
    found = (_with_found(step, each, text) for each in facts if needed <= each.keys())
    fitting = [each for each in found if each is not None]
    apart = _outside_lists(template) & OF_ONE_FACT or slots_in(step.find)
    groups = [[each] for each in fitting] if step.tool and apart else [fitting]
    said = []
    for group in filter(None, groups):
        whole = {
            "facts": "\n".join(_put(step.line, each) for each in group if "fact" in each),
            "notes": "\n".join(_put(step.line, slots_of(each.subject, each)) for each in notes),
        }
        subjects = [each.get("subject", "") for each in group]
        said.append((subjects, _expand(template, [{**each, **whole} for each in group])))
    return said


def _with_found(step: MemoryStep, slots: Slots, text: str) -> Slots | None:
    literal = {name: re.escape(value) for name, value in slots.items()}
    match = re.search(_put(step.find, literal), text)
    return match and {**slots, "found": (match[1] or "") if match.re.groups else ""}


def _expand(template: Any, group: Sequence[Slots]) -> Any:
    """A list's element that speaks of one fact is repeated for each."""
    if isinstance(template, dict):
        return {key: _expand(member, group) for key, member in template.items()}
    if isinstance(template, list):
        return [
            _expand(member, part)
            for member in template
            for part in ([[each] for each in group] if slots_in(member) & OF_ONE_FACT else [group])
        ]
    if not isinstance(template, str):
        return template
    speakers = group if slots_in(template) & OF_ONE_FACT else group[:1]
    return "\n".join(_put(template, each) for each in speakers)


def _outside_lists(template: Any) -> set[str]:
    if isinstance(template, dict):
        return {name for member in template.values() for name in _outside_lists(member)}
    return slots_in(template) if isinstance(template, str) else set()


def _put(text: str, slots: Slots) -> str:
    return SLOT.sub(lambda match: slots[match[1]], text)
