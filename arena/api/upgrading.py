"""A plan under `--upgrade-from`."""

from collections.abc import Callable
from dataclasses import replace

from arena.errors import UsageError
from arena.load.deploys import has_later_leg
from arena.run.plan import Plan
from arena.scenario.items import Item
from arena.scenario.needs import needs_of
from arena.scenario.schedule import Deploy
from arena.subjects.releases import release_entry


def upgrading(plan: Plan, version: str, say: Callable[[str], None]) -> Plan:
    """Only the items that have a second leg, each with a deploy before it."""
    tested, *others = plan.entries
    if others or tested.is_program:
        raise UsageError("--upgrade-from names a release of one framework; give -f once")
    if tested.manifest.services:
        raise UsageError(
            f"--upgrade-from: {tested.name} keeps its runs in a server, whose database Arena "
            "cannot hand to another release; leave the option out"
        )
    earlier = release_entry(tested.framework, version, say)
    if earlier.version == tested.version:
        raise UsageError(
            f"--upgrade-from: {tested.version} is the version under test; name another, "
            f"or test another with -f {tested.name}@VERSION"
        )
    arenas = (
        replace(arena, items=tuple(_with(i, earlier.version) for i in items))
        for arena in plan.arenas
        if (items := list(filter(has_later_leg, arena.items)))
    )
    plan = replace(plan, entries=(replace(tested, earlier=earlier),), arenas=tuple(arenas))
    if not any(plan.selects(item) for arena in plan.arenas for item in arena.items):
        raise UsageError(
            "--upgrade-from: none of these items has a second leg; "
            "choose some with a pause, a kill or a further turn, such as -a human_in_the_loop"
        )
    return plan


def _with(item: Item, version: str) -> Item:
    deploy = replace(item.schedule.deploy or Deploy(), upgrade_from=version)
    changed = item.with_schedule(deploy=deploy)
    return replace(changed, needs=needs_of(changed))
