"""What of a plan can be put to a real model."""

from dataclasses import replace

from arena.run.plan import Plan
from arena.scenario.items import Item, Step

_CHECKS_OF_THE_SCRIPT = {
    *("survives_kill", "memory_flat", "text_streamed"),
    *("stops", "attempts", "waits", "timeout_kept", "step_limit_kept"),
}


def needs_the_script(item: Item) -> bool:
    """A real model asks anew after a kill, in words of its own, so a repeat cannot be told from
    a second wish. Nor can it be made to fail, dawdle, reason or loop on cue."""
    return (
        item.mock_only
        or bool(item.kills)
        or any(check["type"] in _CHECKS_OF_THE_SCRIPT for check in item.checks)
        or any(_is_staged(step) for steps in item.scripts.values() for step in steps)
    )


def for_live(plan: Plan) -> tuple[Plan, int]:
    """With the number of chosen items that it leaves out."""
    left_out = sum(plan.selects(i) and needs_the_script(i) for a in plan.arenas for i in a.items)
    arenas = tuple(
        replace(a, items=tuple(replace(i, mock_only=needs_the_script(i)) for i in a.items))
        for a in plan.arenas
    )
    return replace(plan, arenas=arenas, live=True), left_out


def wires_used(plan: Plan) -> list[str]:
    trials = (trial for trial in plan.trials() if not trial.unsupported())
    return sorted({wire for t in trials for wire in (t.wire, t.item.resume_wire) if wire})


def _is_staged(step: Step) -> bool:
    return bool(
        step.seconds or step.chunk_seconds or step.quirks or step.reasoning or step.cached_tokens
    )
