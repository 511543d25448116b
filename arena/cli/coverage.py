"""Refuses a choice that adds no trial to the plan, since the run would be green without it."""

import argparse
from dataclasses import replace
from pathlib import Path

from arena.cli.options import comma_list
from arena.errors import UsageError, suggest
from arena.load.files import Problems
from arena.run.plan import Plan


def check_coverage(plan: Plan, options: argparse.Namespace) -> None:
    """Of the whole plan, so that every shard gives the same answer."""
    # No framework, profile or repeat has items or wires that another lacks.
    one = replace(plan, entries=plan.entries[:1], profiles=("stock",), repeats=1, shard=(1, 1))
    trials = list(one.trials())
    tags = {tag for arena in plan.arenas for item in arena.items for tag in item.tags}
    Problems(
        f"--tag {tag!r}: no item here has it, so it gives no trial to run; {suggest(tag, tags)}"
        for tag in plan.tags
        if tag not in tags
    ).raise_if_any()
    filters = f"--item, --tag, --wire{', --mode' * plan.live} or --stream"
    if not trials:
        raise UsageError(f"these options leave no trial to run; loosen {filters}")
    named = {Path(name).resolve().name for name in comma_list(options.arena)}
    idle = [f"--tag {tag}" for tag in plan.tags if not any(tag in t.item.tags for t in trials)]
    for pattern in plan.items:
        alone = replace(plan, items=(pattern,))
        idle += [f"--item {pattern}"] * (not any(alone.selects(t.item) for t in trials))
    # What `all` or a default brings in may well be filtered out.
    unused = {arena.name for arena in plan.arenas} - {trial.arena.name for trial in trials}
    idle += [f"--arena {name}" for name in sorted(named & unused)]
    wires = {"all", *(trial.wire for trial in trials)}
    idle += [f"--wire {wire}" for wire in comma_list(options.wire) if wire not in wires]
    Problems(
        f"{choice}: the other options leave it no trial; leave it out, or loosen {filters}"
        for choice in idle
    ).raise_if_any()
