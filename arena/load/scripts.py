"""The scripted model's steps, read."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arena import records
from arena.errors import UsageError, suggest
from arena.load.files import Problems
from arena.scenario.items import Item
from arena.scenario.placeholders import PLACEHOLDER, fill
from arena.scenario.script import MAIN, ScriptedCall, Step
from arena.schema import violations

_OF_A_REPLY = (
    "refusal",
    "reasoning",
    "finish_reason",
    "cached_tokens",
    "chunk_seconds",
    "cut",
    "quirks",
)


def build_scripts(raw: Any, item: Item, place: str) -> dict[str, tuple[Step, ...]]:
    """`raw` is a list of steps, or an object of such lists with one named `main`."""
    named = raw if isinstance(raw, dict) and MAIN in raw else {MAIN: raw}
    problems, scripts = Problems(), {}
    for name, listed in named.items():
        if not isinstance(listed, list) or not listed:
            raise UsageError(f"{place}: must be a list of at least one step")
        steps = []
        for number, data in enumerate(listed, 1):
            with problems.gathered():
                where = f"{place} {'' if name == MAIN else name + ' '}step {number}"
                steps.append(build_step(data, item, where))
        scripts[name] = _settled(steps, item)
    problems.raise_if_any()
    return scripts


def build_step(data: Any, item: Item, place: str) -> Step:
    step = records.build(Step, data, place)
    if step.label:
        raise UsageError(f"{place}: a step's `label` is its place in the script; remove the key")
    if step.faulty is None:
        step = replace(step, faulty=_is_faulty(step, item))
    found = [*_problems(step), *_idle_keys(step, item)]
    Problems(f"{place}: {problem}" for problem in found).raise_if_any()
    return step


def script_problems(item: Item) -> Iterator[str]:
    """Scripts and steps that no request can lead to."""
    runs = [f"run{number}" for number in range(2, len(item.reuse.inputs) + 2)] if item.reuse else []
    used = [MAIN, *runs, *(name for each in item.features for name in each.scripts)]
    for name in runs:
        if name not in item.scripts:
            yield f"reuse needs a script named {name!r} beside 'main'; add it"
    for name, steps in item.written_scripts.items():
        if name not in used:
            yield f"no role or task follows the script {name!r}; {suggest(name, used)}"
        answered: dict[int | None, int] = {}
        for number, step in enumerate(steps, 1):
            if step.turn in answered:
                yield (
                    f"step {number} of the script {name!r} is never served, since step "
                    f"{answered[step.turn]} ends its turn; remove it, or add to `turns`"
                )
                break
            if _ends_turn(step):
                answered[step.turn] = number


def _problems(step: Step) -> list[str]:
    found = []
    if step.status is None and step.text is None and not step.calls and step.refusal is None:
        found.append('it says nothing; give `text` (even ""), `calls`, `refusal` or `status`')
    if step.status is not None and not 200 <= step.status <= 599:
        found.append("status must be an HTTP status, from 200 to 599")
    if step.status is not None and (step.text is not None or step.calls):
        found.append("an HTTP fault has no `text` or `calls`; put those in the next step")
    if step.times < 1:
        found.append("times must be at least 1")
    if any(
        not (key + value).isprintable() or not (key + value).isascii()
        for key, value in step.headers.items()
    ):
        found.append("headers must be printable ASCII")
    if any(call.arguments is not None and call.raw_arguments is not None for call in step.calls):
        found.append("a call has both `arguments` and `raw_arguments`; keep one")
    return found


def _idle_keys(step: Step, item: Item) -> Iterator[str]:
    """Keys that would have no effect where they stand."""
    if step.status is None:
        idle, why = ["body", "code"], "belongs to an HTTP fault; add `status`, or"
    else:
        idle, why = list(_OF_A_REPLY), "belongs to a reply, and an HTTP fault is none;"
    yield from (f"`{key}` {why} remove it" for key in idle if getattr(step, key))
    if step.body is not None and step.code is not None:
        yield "`body` replaces the error that would hold `code`; keep one"
    if step.times > 1 and not step.faulty:
        yield '`times` counts only on a faulty step; remove it, or add "faulty": true'
    if step.chunk_seconds and item.stream is False:
        yield "`chunk_seconds` needs a stream; remove it, or the item's `stream`"
    for key in ("seconds", "chunk_seconds", "cached_tokens"):
        if getattr(step, key) < 0:
            yield f"{key} cannot be negative"
    if not 0 <= (step.turn or 0) <= len(item.messages):
        yield f"the item has no turn {step.turn}; a step's counts from 0 to {len(item.messages)}"
    if step.when and "" in (step.when.contains, step.when.lacks):
        yield "`when` has an empty text, which every request holds; give one"
    if step.when and step.when.model == "fallback" and not item.fallback:
        yield 'no request names a fallback model; give the item "fallback": true'


def _ends_turn(step: Step) -> bool:
    return not (step.faulty or step.calls or step.when)


def _settled(steps: list[Step], item: Item) -> tuple[Step, ...]:
    """Fill in each step's `turn`."""
    settled, turn = [], 0
    for step in steps:
        turn = turn if step.turn is None else step.turn
        settled.append(replace(step, turn=turn))
        if _ends_turn(step):
            turn = min(turn + 1, len(item.messages))
    return tuple(settled)


def _is_faulty(step: Step, item: Item) -> bool:
    if step.status or step.cut or step.refusal is not None:
        return True
    if step.finish_reason in ("length", "content_filter"):
        return True
    if step.calls:
        return any(_is_bad_call(call, item) for call in step.calls)
    if item.output_schema is None:
        return not (step.text or "").strip()
    try:
        return _breaks(item.output_schema, json.loads(step.text or ""))
    except (ValueError, RecursionError):
        return True


def _is_bad_call(call: ScriptedCall, item: Item) -> bool:
    if any(call.name in each.calls for each in item.features):
        return False
    tool, arguments = item.tool(call.name), call.parsed
    return tool is None or arguments is None or _breaks(tool.parameters, arguments)


def _breaks(schema: Any, value: Any) -> bool:
    """Judged with a likely value in place of each placeholder."""
    if PLACEHOLDER.search(json.dumps(value)):
        value = fill(value, {"seen": lambda _: "BC2DF3GH4J"})
    return bool(violations(schema, value))
