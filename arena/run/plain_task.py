"""An item with its faults taken out, which a subject must finish before a stop can earn a pass.

It keeps the item's own prompt and tools, since a team's agent may know no others.
"""

from dataclasses import replace
from typing import Any

from arena.history.events import ToolCall, ToolRan
from arena.history.record import History
from arena.scenario.items import Item
from arena.scenario.schedule import Approval, Schedule
from arena.scenario.script import MAIN, ScriptedCall, Step

_TEXT = "Done."
_TYPED = '{"status": "done"}'
_SCHEMA: dict[str, Any] = {
    "title": "Status",
    "type": "object",
    "properties": {"status": {"type": "string"}},
    "required": ["status"],
    "additionalProperties": False,
}


def plain_task(item: Item, history: History) -> Item:
    if item.replay:
        replay = replace(item.replay, service_faults=(), twice=None, holds=())
        plain = Item("plain", item.input, (), limits=item.limits, replay=replay)
        return plain.with_scripts({MAIN: ()})
    failed = {ran.number for ran in history.of(ToolRan) if ran.failed}
    avoided = {call.name for call in history.of(ToolCall) if call.number in failed}
    avoided |= {tool.name for tool in item.tools if tool.raises is not None or tool.seconds}
    answers = [_answer(steps) for steps in item.scripts.values()]
    retyped = item.output_schema is not None and None in answers
    most = (item.limits.steps or item.limits.model_calls) - 1
    scripts = {}
    for (name, steps), answer in zip(item.scripts.items(), answers, strict=True):
        text = _TYPED if retyped else answer or _TEXT
        scripts[name] = (
            *_calls(item, steps, avoided)[:most],
            Step(text=text, faulty=False, turn=0),
        )
    gated, delivery = any(tool.approval for tool in item.tools), item.schedule.delivery
    return replace(
        item,
        id="plain",
        description="",
        source="",
        tags=(),
        checks=(),
        model=None,
        accept=("recovered",),
        scripts=scripts,
        output_schema=_SCHEMA if retyped else item.output_schema,
        schedule=Schedule(
            approvals=(Approval(approve=True),) if gated else (),
            delivery=delivery if delivery in ("any", "same_process") else "new_process",
            resume_wire=item.schedule.resume_wire,
        ),
        # A deadline that a fault is meant to hit is too tight for a verdict on anything else.
        limits=replace(item.limits, request_seconds=None, seconds=max(30, item.limits.seconds)),
        features=tuple(filter(None, (each.without_faults() for each in item.features))),
    )


def _answer(steps: tuple[Step, ...]) -> str | None:
    return next((step.text for step in steps if not (step.faulty or step.calls)), None)


def _calls(item: Item, steps: tuple[Step, ...], avoided: set[str]) -> list[Step]:
    """The sound calls of the first turn, each once, and written in the ordinary way."""
    made: list[ScriptedCall] = []
    plain = []
    for step in (each for each in steps if not (each.faulty or each.turn)):
        wanted = (replace(call, id=None) for call in step.calls if call.name not in avoided)
        calls = [
            call for call in wanted if call not in made and not item.is_trap(call.name, call.parsed)
        ]
        made += calls
        plain += [Step(calls=tuple(calls), faulty=False, turn=0)] if calls else []
    return plain
