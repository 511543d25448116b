"""An item with its faults taken out, which a subject must finish before a stop can earn a pass.

It keeps the item's own prompt and tools, since a team's agent may know no others.
"""

from dataclasses import replace
from typing import Any

from arena.features.sandbox.probes import LOOPS
from arena.history.events import ToolCall, ToolRan
from arena.history.record import History
from arena.scenario.items import Approval, Item, ScriptedCall, Step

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
    failed = {ran.number for ran in history.of(ToolRan) if ran.failed}
    avoided = {call.name for call in history.of(ToolCall) if call.number in failed}
    avoided |= {tool.name for tool in item.tools if tool.raises is not None or tool.seconds}
    answers = [_answer(steps) for steps in item.scripts.values()]
    retyped = item.output_schema is not None and None in answers
    most = (item.limits.steps or item.limits.model_calls) - 1
    scripts = {}
    for (name, steps), answer in zip(item.scripts.items(), answers, strict=True):
        text = _TYPED if retyped else answer or _TEXT
        scripts[name] = (*_calls(steps, avoided)[:most], Step(text=text, faulty=False, turn=0))
    gated = any(tool.approval for tool in item.tools)
    return replace(
        item,
        id="plain",
        description="",
        source="",
        tags=(),
        checks=(),
        accept=("recovered",),
        scripts=scripts,
        output_schema=_SCHEMA if retyped else item.output_schema,
        approvals=(Approval(approve=True),) if gated else (),
        delivery=item.delivery if item.delivery in ("any", "same_process") else "new_process",
        # A deadline that a fault is meant to hit is too tight for a verdict on anything else.
        limits=replace(item.limits, request_seconds=None, seconds=max(30, item.limits.seconds)),
        kills=(),
        turns=(),
        rules=(),
        mcp=item.mcp and replace(item.mcp, dies_in=None),
    )


def _answer(steps: tuple[Step, ...]) -> str | None:
    return next((step.text for step in steps if not (step.faulty or step.calls)), None)


def _calls(steps: tuple[Step, ...], avoided: set[str]) -> list[Step]:
    """The sound calls of the first turn, each once, and written in the ordinary way."""
    made: list[ScriptedCall] = []
    plain = []
    for step in (each for each in steps if not (each.faulty or each.turn)):
        wanted = (replace(call, id=None) for call in step.calls if call.name not in avoided)
        calls = [call for call in wanted if call not in made and not _loops(call)]
        made += calls
        plain += [Step(calls=tuple(calls), faulty=False, turn=0)] if calls else []
    return plain


def _loops(call: ScriptedCall) -> bool:
    return (call.arguments or {}).get("probe") in LOOPS
