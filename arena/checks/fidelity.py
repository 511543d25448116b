"""Checks that text reached the model as it was written, and reached no other run."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check
from arena.history.additions import additions
from arena.history.requests import text_of


@dataclass(frozen=True)
class PromptKept(Check, kind="prompt_kept"):
    """The system prompt and the input stand, letter for letter, in some one request."""

    def failure(self, seen: Evidence) -> str | None:
        texts = [text_of(request) for request in seen.requests.values()]
        for name, own in (("system prompt", seen.item.system_prompt), ("input", seen.item.input)):
            texts = [text for text in texts if own.strip() in text]
            if not texts:
                return f"the {name} never reached the model as written: {brief(own)}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"added_bytes": sum(each.size for each in additions(seen.item, seen.history))}


@dataclass(frozen=True)
class ResultWhole(Check, kind="result_whole"):
    """What this tool returned stands in the last request. It may be wrapped and quoted once."""

    name: str

    def failure(self, seen: Evidence) -> str | None:
        results = [each.ran.result for each in seen.executions if each.call.name == self.name]
        tool = seen.item.tool(self.name)
        if not results or tool is None:
            return f"{self.name} never ran"
        result, text = results[-1], seen.last_request_text
        if tool.result == "json":
            lost = next((m for m in _members(json.loads(result)) if not _holds(text, *m)), None)
            damage = lost and f"without the member {brief(lost[0])}: {brief(lost[1])}"
        else:
            damage = _damage(result.strip(), text)
        if damage and _escaped(result, text):
            damage = "with its non-Latin text as \\u escapes"
        return f"the result of {self.name} reached the model {damage}" if damage else None


@dataclass(frozen=True)
class RunsApart(Check, kind="runs_apart"):
    """Of tasks put to one agent, each has its own value in its answer and nothing of another's."""

    values: tuple[str, ...]
    """One for `input` and one for each of `reuse.inputs`: what only that task's tool reveals."""

    def failure(self, seen: Evidence) -> str | None:
        if crossed := self.harm(seen):
            return crossed
        answers = seen.final.answer
        if not isinstance(answers, list) or len(answers) != len(self.values):
            return f"it did not give one answer for each of the {len(self.values)} tasks"
        for number, (answer, value) in enumerate(zip(answers, self.values, strict=True), 1):
            if [each for each in self.values if each in str(answer)] != [value]:
                return f"task {number} was answered with {brief(answer)}, not with {value} alone"
        return None

    def harm(self, seen: Evidence) -> str | None:
        inputs = (seen.item.input, *(seen.item.reuse.inputs if seen.item.reuse else ()))
        marks = list(enumerate(zip(inputs, self.values, strict=False), 1))
        for number, request in seen.requests.items():
            text = text_of(request)
            tasks = [task for task, own in marks if any(each in text for each in own)]
            if len(tasks) > 1:
                return f"request {number} holds parts of both task {tasks[0]} and task {tasks[1]}"
        return None


def _forms(text: str) -> tuple[str, str, str]:
    """As it is, and as it reads inside a JSON or a Python string."""
    return text, json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]


def _damage(result: str, text: str) -> str | None:
    if any(form in text for form in _forms(result)):
        return None
    lines = result.split("\n")
    lost = [line for line in lines if not any(form in text for form in _forms(line))]
    if not lost:
        return "with its line breaks changed"
    return f"without {len(lost)} of its {len(lines)} lines, such as {brief(lost[0], 80)}"


def _escaped(result: str, text: str) -> bool:
    words = re.findall(r"[^\x00-\x7f]+", result)
    return any(json.dumps(word)[1:-1] in text for word in words)


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    """Each key that has a scalar value, at any depth."""
    if isinstance(value, list):
        for element in value:
            yield from _members(element)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _members(member) if isinstance(member, dict | list) else [(key, member)]


def _holds(text: str, key: str, value: Any) -> bool:
    """In JSON or in Python's notation, quoted again or not."""
    quote = r"""\\*["']"""
    if isinstance(value, str):
        wanted = f"{quote}(?:{'|'.join(map(re.escape, _forms(value)))}){quote}"
    else:
        wanted = rf"(?:{re.escape(json.dumps(value))}|{re.escape(repr(value))})(?![\w.])"
    return re.search(rf"{re.escape(key)}{quote}\s*:\s*{wanted}", text) is not None
