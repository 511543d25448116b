"""A manifest's memory step, filled in with what the model has read in a request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from arena.features.memory.keys import OF_ONE_FACT, SLOT, MemoryStep, slots_in

Slots = Mapping[str, str]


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
