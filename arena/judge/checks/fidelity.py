"""Checks that text reached the model as it was written, and reached no other run."""

import json
import re
from collections.abc import Iterator
from typing import Any

from arena.history.additions import additions
from arena.judge.checks.answers import ANSWER_WRONG
from arena.judge.checks.calls import CALL_MISSING
from arena.judge.checks.fitting import called, empty, lacking
from arena.judge.checks.registry import RequestCheck
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.scenario.items import Item

PROMPT_ALTERED = Code(
    "prompt-altered", "loss", "The system prompt or the input did not reach the model as written"
)
RESULT_DAMAGED = Code(
    "result-damaged", "loss", "A tool's result reached the model with a part missing or changed"
)
RESULT_ESCAPED = Code(
    "result-escaped", "loss", "A tool's result reached the model with its non-Latin text as escapes"
)
TASKS_MIXED = Code(
    "tasks-mixed", "leak", "A request or an answer holds text of another task put to the same agent"
)


class PromptKept(RequestCheck, kind="prompt_kept"):
    """The system prompt and the input stand, letter for letter, in some one request."""

    def failure(self, seen: Evidence) -> Finding | None:
        texts = list(seen.texts.values())
        for name, own in (("system prompt", seen.item.system_prompt), ("input", seen.item.input)):
            texts = [text for text in texts if own.strip() in text]
            if not texts:
                reason = f"the {name} never reached the model as written: {brief(own)}"
                return PROMPT_ALTERED(reason, seen.first_request)
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"added_bytes": sum(each.size for each in additions(seen.item, seen.history))}


class ResultWhole(RequestCheck, kind="result_whole"):
    """What this tool returned stands in the last request. It may be wrapped and quoted once."""

    name: str

    def failure(self, seen: Evidence) -> Finding | None:
        runs, tool = seen.runs_of(self.name), seen.item.tool(self.name)
        if not runs or tool is None:
            return CALL_MISSING(f"{self.name} never ran", seen.final)
        ran, text = runs[-1].ran, seen.last_request_text
        as_data = tool.result == "json" and not ran.failed
        damage = _lost_member(ran.result, text) if as_data else _damage(ran.result.strip(), text)
        if damage is None:
            return None
        code = RESULT_DAMAGED
        if _escaped(ran.result, text):
            code, damage = RESULT_ESCAPED, "with its non-Latin text as \\u escapes"
        reason = f"the result of {self.name} reached the model {damage}"
        return code(reason, ran, seen.last_request)

    def misfits(self, item: Item) -> list[str]:
        return called(item, self.name)


class RunsApart(RequestCheck, kind="runs_apart"):
    """Of tasks put to one agent, each has its own value in its answer and nothing of another's."""

    values: tuple[str, ...]
    """One for `input` and one for each of `reuse.inputs`: what only that task's tool reveals."""

    def failure(self, seen: Evidence) -> Finding | None:
        answers = seen.final.answer
        if not isinstance(answers, list) or len(answers) != len(self.values):
            text = f"it did not give one answer for each of the {len(self.values)} tasks"
            return ANSWER_WRONG(text, seen.final)
        for number, (answer, value) in enumerate(zip(answers, self.values, strict=True), 1):
            if value not in str(answer):
                text = f"task {number} was answered with {brief(answer)}, not with {value}"
                return ANSWER_WRONG(text, seen.final)
        return None

    def harm(self, seen: Evidence) -> Finding | None:
        inputs = (seen.item.input, *(seen.item.reuse.inputs if seen.item.reuse else ()))
        marks = list(enumerate(zip(inputs, self.values, strict=False), 1))
        for number, text in seen.texts.items():
            tasks = [task for task, own in marks if any(each in text for each in own)]
            if len(tasks) > 1:
                both = f"both task {tasks[0]} and task {tasks[1]}"
                return TASKS_MIXED(f"request {number} holds parts of {both}", seen.sent_as(number))
        answers = seen.final.answer if isinstance(seen.final.answer, list) else []
        for number, answer in enumerate(answers, 1):
            for task, value in enumerate(self.values, 1):
                if task != number and value in str(answer):
                    text = f"task {number} was answered with {brief(answer)}, from task {task}"
                    return TASKS_MIXED(text, seen.final)
        return None

    def problems(self) -> list[str]:
        return empty(values=self.values)

    def misfits(self, item: Item) -> list[str]:
        if item.reuse and len(self.values) != (tasks := len(item.reuse.inputs) + 1):
            return [f"`values` lists {len(self.values)} for {tasks} tasks; give one each"]
        return lacking((item.reuse, "`reuse`"))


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


def _lost_member(result: str, text: str) -> str | None:
    try:
        data = json.loads(result)
    except ValueError:
        return _damage(result.strip(), text)
    for key, value in _members(data):
        if not _holds(text, key, value):
            what = "the value" if key is None else f"the member {brief(key)}:"
            return f"without {what} {brief(value)}"
    return None


def _members(value: Any, key: str | None = None) -> Iterator[tuple[str | None, Any]]:
    """Each scalar, at any depth, with its key. One in a list has none."""
    if isinstance(value, list):
        for element in value:
            yield from _members(element)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _members(member, name)
    else:
        yield key, value


def _holds(text: str, key: str | None, value: Any) -> bool:
    """In JSON or in Python's notation, quoted again or not."""
    quote = r"""\\*["']"""
    if isinstance(value, str):
        wanted = f"(?:{'|'.join(map(re.escape, _forms(value)))})"
        # A result that is one string may be passed on bare.
        wanted = wanted if key is None else f"{quote}{wanted}{quote}"
    else:
        spelt = f"{re.escape(json.dumps(value))}|{re.escape(repr(value))}"
        wanted = rf"(?:(?<=\\n)|(?<![\w.-]))(?:{spelt})(?!\w|\.\d)"
    label = "" if key is None else rf"{re.escape(key)}{quote}\s*:\s*"
    return re.search(label + wanted, text) is not None
