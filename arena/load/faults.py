"""An item's `faults`, as steps of its script."""

from dataclasses import replace

from arena.errors import UsageError, suggest
from arena.load.files import Problems
from arena.load.scripts import build_step
from arena.scenario.items import Item
from arena.scenario.placeholders import as_seen
from arena.scenario.script import MAIN, Step
from arena.scenario.written import Faults


def with_faults(item: Item, faults: Faults, place: str, renumber: bool) -> Item:
    """With `renumber`, a kill's `step` counts the script without the faults, and stays with it."""
    if not faults or not item.written_scripts.get(MAIN):
        return item
    before: dict[tuple[str, int], list[Step]] = {}
    problems = Problems()
    for number, fault in enumerate(faults):
        with problems.gathered():
            where = f"{place}: faults[{number}]"
            data = {key: value for key, value in fault.items() if key != "after"}
            step = build_step(as_seen({"faulty": True, **data}), item, where)
            name, index, turn = _position(item, fault.get("after"), step.turn, where)
            before.setdefault((name, index), []).append(replace(step, turn=turn))
    problems.raise_if_any()
    scripts = {
        name: tuple(
            replace(each, label=0)
            for index in range(len(steps) + 1)
            for each in (*before.get((name, index), ()), *steps[index : index + 1])
        )
        for name, steps in item.written_scripts.items()
    }

    def moved(step: int) -> int:
        earlier = (new for (name, index), new in before.items() if name == MAIN and index < step)
        return step + sum(map(len, earlier))

    kills = tuple(
        replace(kill, step=kill.step and moved(kill.step)) for kill in item.schedule.kills
    )
    if cancel := item.schedule.cancel:
        cancel = replace(cancel, step=cancel.step and moved(cancel.step))
    return (item.with_schedule(kills=kills, cancel=cancel) if renumber else item).with_scripts(
        scripts
    )


def _position(item: Item, after: object, turn: int | None, place: str) -> tuple[str, int, int]:
    """The script, the index and the turn: first, or after the first sound call of a tool."""
    steps = [
        (name, index, step)
        for name in dict.fromkeys([MAIN, *item.written_scripts])
        for index, step in enumerate(item.written_scripts[name])
        if turn in (None, step.turn)
    ]
    if not steps:
        raise UsageError(f"{place}: the script has no step in turn {turn}; name another")
    if after is None:
        name, index, step = steps[0]
        return name, index, step.turn or 0
    for name, index, step in sorted(steps, key=lambda each: bool(each[2].faulty)):
        if any(call.name == after for call in step.calls):
            return name, index + 1, step.turn or 0
    hint = suggest(str(after), {call.name for *_, step in steps for call in step.calls})
    raise UsageError(f"{place}: a fault comes after {after!r}, which is not called; {hint}")
