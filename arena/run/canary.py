"""A plain task that an untried version must pass before any failure is held against it."""

import asyncio
from dataclasses import replace
from typing import Any

from arena.model.mock import Mock
from arena.run.plan import Trial
from arena.run.trial import RunContext, run_trial
from arena.scenario.items import Item, Limits, ToolSpec
from arena.scenario.script import MAIN, ScriptedCall, Step
from arena.subjects.subject import Subject
from arena.subjects.upgrading import UpgradingSubject

_TOOL = ToolSpec(
    "find_order",
    "Look up an order.",
    {
        "type": "object",
        "properties": {"order_id": {"type": "string", "description": "The order number."}},
        "required": ["order_id"],
    },
    returns="Its code is {{random.code}}.",
)
_CALL = ScriptedCall(_TOOL.name, {"order_id": "A-17"})
_PLAIN = Item(
    "canary",
    "What is the code of order A-17?",
    checks=(
        {"type": "tool_used", "name": _CALL.name, "arguments": _CALL.arguments},
        {"type": "contains", "value": "{{random.code}}"},
    ),
    system_prompt="Use the tools.",
    tools=(_TOOL,),
    limits=Limits(seconds=120),  # Its late imports have no bytecode yet.
    scripts={MAIN: (Step(calls=(_CALL,)), Step(text="The code is {{seen.code}}."))},
)


class Canaries:
    """One for each way into an adapter, run when a trial first takes that way."""

    def __init__(self) -> None:
        self._found: dict[tuple[Any, ...], str | None] = {}
        self._turns: dict[tuple[Any, ...], asyncio.Lock] = {}

    async def obstacle(self, trial: Trial, subject: Subject, context: RunContext) -> str | None:
        """Why this trial's verdict would say nothing of the framework."""
        if trial.entry.earlier and isinstance(subject, UpgradingSubject):
            earlier = replace(trial, entry=trial.entry.earlier)
            if found := await self.obstacle(earlier, subject.earlier, context):
                return found
        entry = trial.entry
        if not entry.untried or trial.unsupported():
            return None
        if entry.problem:
            return entry.problem
        way = way_of(trial)
        async with self._turns.setdefault(way, asyncio.Lock()):
            if way not in self._found:
                self._found[way] = await _try(trial, subject, context)
        return self._found[way]


def way_of(trial: Trial) -> tuple[Any, ...]:
    """Trials that are alike in this share a canary."""
    variants = tuple(each.variant for each in trial.item.features if each.variant)
    return (
        id(trial.entry),
        trial.kind._replace(origin="usual"),
        trial.stream,
        variants,
        _bare(trial),
    )


async def _try(trial: Trial, subject: Subject, context: RunContext) -> str | None:
    scripted = replace(context, service=Mock(), live=False)
    line, _ = await run_trial(replace(trial, item=canary_item(trial)), subject, scripted)
    if line["verdict"] not in ("fail", "error"):
        return None
    who = f"{trial.entry.name} {trial.entry.version}"
    return f"{' with '.join(trial.modules)} cannot run a plain task on {who}: {line['reason']}"


def canary_item(trial: Trial) -> Item:
    item, features = trial.item, trial.entry.manifest.features
    homes = {features[n].module: n for n in reversed(trial.needs) if n in features}
    needs = tuple(homes[module] for module in trial.modules if module in homes)
    plain = replace(_PLAIN, needs=needs)
    if own := next(filter(None, (each.canary(item, plain) for each in item.features)), None):
        return own
    if _bare(trial):
        return replace(
            _PLAIN, needs=(*needs, "bare_schema"), tools=(replace(_TOOL, route="schema"),)
        )
    return plain


def _bare(trial: Trial) -> bool:
    return "bare_schema" in trial.item.needs
