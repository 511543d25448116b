"""The scripted model's steps: read, or swept for kills."""

import json
from dataclasses import replace
from typing import Any

from arena.errors import UsageError
from arena.load.files import Problems
from arena.schema import violations
from arena.spec import records, sandbox, skills
from arena.spec.arguments import parse_arguments
from arena.spec.items import MAIN, Item, Kill, ScriptedCall, Step
from arena.spec.placeholders import PLACEHOLDER, fill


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
                steps.append(records.build(Step, data, where))
                problems += (f"{where}: {problem}" for problem in _problems(steps[-1]))
        scripts[name] = _settled(steps, item)
    problems.raise_if_any()
    return scripts


def sweep_kills(item: Item) -> list[Item]:
    """One item for each boundary of the script, named ID.BOUNDARY-STEP."""
    kills: dict[str, Kill] = {}
    for number, step in enumerate(item.scripts.get(MAIN, ()), 1):
        kills[f"request-{number}"] = Kill("request", step=number)
        kills[f"reply-{number}"] = Kill("reply", step=number)
        for place, call in enumerate(step.calls):
            suffix = f"{number}.{place + 1}" if len(step.calls) > 1 else number
            for at in ("call", "effect", "result"):
                kills[f"{at}-{suffix}"] = Kill(at, step=number, tool=call.name)
    return [
        replace(item, id=f"{item.id}.{name}", kills=(kill,), tags=_tags_at(item.tags, name))
        for name, kill in kills.items()
    ]


def _tags_at(tags: tuple[str, ...], point: str) -> tuple[str, ...]:
    """A tag written TAG:POINT goes to that point of the sweep alone."""
    parts = (tag.partition(":") for tag in tags)
    return tuple(tag for tag, _, only in parts if only in ("", point))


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


def _settled(steps: list[Step], item: Item) -> tuple[Step, ...]:
    """Fill in each step's `faulty` and `turn`."""
    settled, turn = [], 0
    for step in steps:
        turn = turn if step.turn is None else step.turn
        faulty = _is_faulty(step, item) if step.faulty is None else step.faulty
        settled.append(replace(step, faulty=faulty, turn=turn))
        if not (faulty or step.calls or step.when):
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
    if item.team and item.team.role(call.name):
        return False
    if item.sandbox and call.name == sandbox.RUN:
        return False
    if item.skills and call.name in skills.CALLS:
        return False
    tool = item.tool(call.name)
    raw = call.raw_arguments
    arguments = (call.arguments or {}) if raw is None else parse_arguments(raw)
    return tool is None or arguments is None or _breaks(tool.parameters, arguments)


def _breaks(schema: Any, value: Any) -> bool:
    """Judged with a likely value in place of each placeholder."""
    if PLACEHOLDER.search(json.dumps(value)):
        value = fill(value, {"seen": lambda _: "BC2DF3GH4J"})
    return bool(violations(schema, value))
