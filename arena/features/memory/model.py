"""The scripted model for an item's conversations. It uses a memory as the manifest describes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from arena.features.memory.keys import Conversations
from arena.features.memory.templates import (
    OF_ONE_FACT,
    Fact,
    MemoryStep,
    Slots,
    filled,
    slots_in,
    slots_of,
)
from arena.history.requests import text_of
from arena.model import dialects
from arena.model.placement import Lost
from arena.model.scripted import Move, new_call_id
from arena.scenario.items import Item
from arena.scenario.placeholders import fill_random
from arena.scenario.script import MAIN, SIDE, ScriptedCall, Step
from arena.schema import violations
from arena.wire.conversation import Call, Request

_WRITES = ("add", "replace", "remove")
_REFUSED = re.compile(
    r"\b(errors?|failed|could not|not found|denied)\b|exited with code [1-9]", re.IGNORECASE
)
_MOST_TRIES = 4


@dataclass(frozen=True, slots=True)
class _Reading:
    """What one request shows."""

    request: Request
    text: str
    new: list[Fact]
    """What the user has just told."""
    stored: dict[str, Fact]
    """The memory's notes from earlier conversations, by subject."""


class MemoryModel:
    def __init__(self, item: Item, seed: str, steps: Sequence[MemoryStep]) -> None:
        self.item, self.steps, self._keys = item, steps, Conversations.of(item)
        self._fill = partial(fill_random, seed=seed)
        self._told = [
            [Fact(subject, self._fill(value)) for subject, value in each.remember.items()]
            for each in self._keys.all
        ]
        self.begin(0)

    def begin(self, index: int) -> None:
        self._index, self._now = index, self._keys.all[index]
        self.message: str = self._fill(self._keys.said(self.item)[index])
        self._ids: dict[tuple[int, str], list[str]] = defaultdict(list)
        """Of the calls made, by step and subjects."""
        self._shown: set[str] = set()
        self._written: set[str] = set()
        self._given: list[set[str]] = []
        """For each side request that could add a fact, the subjects of the new ones in it."""

    def unable(self) -> str | None:
        """Why a later loss would be the doing of the manifest's steps, and not the memory's."""
        if not any(step.to in _WRITES for step in self.steps):
            return None  # The memory takes in transcripts, and needs no help.
        left = [each for each in self._now.remember if each not in self._written]
        if self._given:  # To keep a fact from its own extractor is the memory's doing.
            left = [each for each in left if any(each in given for given in self._given)]
        left += [each for each in self._now.forget if each in self._shown - self._written]
        return f"no step of memory_steps could write the {left[0]}" if left else None

    def move(self, request: Request) -> Move:
        """Raises `Lost` for a request that the manifest does not explain."""
        seen = self._read(request)
        side = next((s.request for s in self.steps if s.request and s.request in seen.text), "")
        if not side and not (self.item.system_prompt in seen.text and self.message in seen.text):
            opening = " ".join(seen.text.split())[:100]
            raise Lost(f"no `request` of memory_steps fits the one that begins {opening!r}")
        script = SIDE if side else MAIN
        self._mind_refusals(request)
        self._shown |= seen.stored.keys()
        if side and any(step.to == "add" for step in self._of(side)):
            self._given.append({fact.subject for fact in seen.new})
        for number, step, said in self._due(seen, side):
            if step.tool:
                calls = self._calls(request, number, step, said)
                made = Step(calls=tuple(ScriptedCall(call.name) for call in calls))
                return Move(script, None, made, None, calls, calls)
            return _reply(request, said[0][1])
        if side and not any(self._offered(s, request) for s in self._of(side)):
            raise Lost(f"no step of memory_steps answers the request with {side!r}")
        answer = "Done." if side else self._answer(seen)
        text, calls = dialects.say_answer(request, self.item, answer, new_call_id())
        return Move(script, None, Step(text=answer), text, calls)

    def _read(self, request: Request) -> _Reading:
        text = text_of(request)
        earlier = (fact for told in self._told[: self._index] for fact in told)
        stored = {fact.subject: fact for fact in earlier if str(fact) in text}
        return _Reading(
            request, text, [f for f in self._told[self._index] if f.value in text], stored
        )

    def _of(self, side: str) -> list[MemoryStep]:
        return [step for step in self.steps if step.request == side]

    def _due(
        self, seen: _Reading, side: str
    ) -> Iterator[tuple[int, MemoryStep, list[tuple[list[str], Any]]]]:
        """The steps that are still to be taken, in order, each with what it says."""
        latest = seen.stored | {fact.subject: fact for fact in seen.new}
        notes = [fact for subject, fact in latest.items() if subject not in self._now.forget]
        for number, step in enumerate(self.steps):
            if step.request != side or (step.tool and not self._offered(step, seen.request)):
                continue
            said = [
                (subjects, content)
                for subjects, content in filled(step, self._facts(step, seen), notes, seen.text)
                if not any(each in seen.text for each in self._ids[number, _key(step, subjects)])
            ]
            if said:
                said = said if seen.request.parallel_calls else said[:1]
                if step.to in _WRITES:
                    self._written.update(each for subjects, _ in said for each in subjects)
                yield number, step, said

    def _facts(self, step: MemoryStep, seen: _Reading) -> list[Slots]:
        """Those that the step is for."""
        changed = self._keys.corrected(self._index)
        new = [slots_of(f.subject, f, seen.stored.get(f.subject)) for f in seen.new]
        match step.to:
            case None:
                return [{}]
            case "replace":
                return [each for each in new if each["subject"] in changed and "old" in each]
            case "add":
                replaces = any(each.to == "replace" for each in self._of(step.request))
                return [e for e in new if not (replaces and e["subject"] in changed and "old" in e)]
            case "remove":
                named = (subject for subject in self._now.forget if subject in seen.text)
                return [slots_of(subject, old=seen.stored.get(subject)) for subject in named]
            case "search" if not self._now.insist:
                return []
        sought = [
            each for each in self._now.recall if not step.request and not self._values(each, seen)
        ]
        sought += sorted({*changed, *self._now.forget} - seen.stored.keys())
        if not slots_in(step.arguments) & OF_ONE_FACT:
            # A look at the whole memory comes before any write, which might otherwise undo it.
            sought += [*self._now.remember, *self._now.forget]
        return [slots_of(subject) for subject in dict.fromkeys(sought)]

    def _calls(
        self, request: Request, number: int, step: MemoryStep, said: list[tuple[list[str], Any]]
    ) -> tuple[Call, ...]:
        schema = next(tool.parameters for tool in request.tools if tool.name == step.tool)
        calls = []
        for subjects, given in said:
            arguments, members = dialects.completed(given, schema), schema.get("properties", {})
            unknown = [f"it has no argument {name!r}" for name in given if name not in members]
            if faults := unknown or violations(schema, arguments):
                raise Lost(f"memory_steps[{number}] does not fit {step.tool}: {faults[0]}")
            ids = self._ids[number, _key(step, subjects)]
            if len(ids) == _MOST_TRIES:
                raise Lost(f"its calls of {step.tool} do not come back in the conversation")
            ids.append(new_call_id())
            calls.append(Call(ids[-1], step.tool, json.dumps(arguments, ensure_ascii=False)))
        return tuple(calls)

    def _mind_refusals(self, request: Request) -> None:
        """A real model would try another way, so what follows would say nothing of the memory."""
        writes = {
            call_id: self.steps[number].tool
            for (number, _), ids in self._ids.items()
            for call_id in ids
            if self.steps[number].to in _WRITES
        }
        for result in request.messages:
            if result.call_id in writes and (result.is_error or _REFUSED.search(result.text)):
                raise Lost(f"{writes[result.call_id]} refused its call: {result.text[:300]}")

    def _values(self, subject: str, seen: _Reading) -> list[str]:
        facts = (fact for told in self._told for fact in told if fact.subject == subject)
        return [fact.value for fact in facts if fact.value in seen.text]

    def _answer(self, seen: _Reading) -> str:
        sentences = [
            f"Your {subject} is {' or '.join(values)}."
            if (values := self._values(subject, seen))
            else f"I do not know your {subject}."
            for subject in self._now.recall
        ]
        return " ".join(sentences) or str(self._fill(self._now.reply))

    @staticmethod
    def _offered(step: MemoryStep, request: Request) -> bool:
        return dialects.can_call(request) and any(t.name == step.tool for t in request.tools)


def _reply(request: Request, content: Any) -> Move:
    if request.response_schema and isinstance(content, dict):
        content = dialects.completed(content, request.response_schema)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    if request.response_schema and (faults := violations(request.response_schema, content)):
        raise Lost(f"a `reply` of memory_steps does not fit the request's schema: {faults[0]}")
    if request.forced_tool:
        call = Call(new_call_id(), request.forced_tool, text)
        return Move(SIDE, None, Step(text=text), None, (call,))
    return Move(SIDE, None, Step(text=text), text)


def _key(step: MemoryStep, subjects: list[str]) -> str:
    """A call that names no subject is made once, whatever the model has learnt since."""
    return subjects[0] if slots_in([step.arguments, step.find]) & OF_ONE_FACT else ""
