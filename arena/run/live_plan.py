"""What of a plan can be put to a real model."""

from dataclasses import replace

from arena.judge.checks.registry import kinds
from arena.run.plan import Plan
from arena.scenario.items import Item
from arena.scenario.script import Step
from arena.subjects.entry import Entry


def needs_the_script(item: Item, named: bool = False) -> bool:
    """A real model cannot be made to blunder, dawdle, reason or loop on cue.

    Kills and a provider's faults can be played around it. They repeat requests that cost money,
    so they are played only in an item that was `named`.
    """
    scheduled = item.schedule.has_kills or item.schedule.faults
    return (
        item.staged
        or bool(scheduled and not (named and len(item.scripts) == 1))
        or any(kinds()[check["type"]].scripted_only for check in item.checks)
        or any(map(_is_staged, item.steps))
    )


def for_live(plan: Plan) -> tuple[Plan, int]:
    """With the number of chosen items that it leaves out."""

    def marked(item: Item) -> Item:
        return replace(item, mock_only=needs_the_script(item, named=bool(plan.items)))

    arenas = tuple(replace(a, items=tuple(map(marked, a.items))) for a in plan.arenas)
    left_out = sum(plan.selects(item) and item.mock_only for a in arenas for item in a.items)
    return replace(plan, arenas=arenas, live=True), left_out


def with_wires_for(plan: Plan, model: str) -> Plan:
    """A framework that goes by the name may speak another wire to this model than to the mock."""

    def fitted(entry: Entry) -> Entry:
        names = entry.manifest.responses_only_for
        if not names or model.startswith(names):
            return entry
        wires = tuple("chat" if each == "responses" else each for each in entry.manifest.wires)
        manifest = replace(entry.manifest, wires=wires)
        return replace(entry, framework=replace(entry.framework, manifest=manifest))

    return replace(plan, entries=tuple(map(fitted, plan.entries)))


def wires_used(plan: Plan) -> list[str]:
    trials = (trial for trial in plan.trials() if not trial.unsupported())
    return sorted({wire for t in trials for wire in (t.wire, t.item.schedule.resume_wire) if wire})


def _is_staged(step: Step) -> bool:
    blunder = step.faulty and (step.when or not (step.status or step.cut))
    odd = step.seconds or step.chunk_seconds or step.quirks or step.reasoning or step.cached_tokens
    return bool(blunder or odd)
