"""A canary that a sound adapter could not pass would turn every verdict into an error."""

from dataclasses import replace

from arena.load.arenas import bundled_arenas, load_arena
from arena.run.canary import canary_item, way_of
from arena.run.execution import Progress, run_plan
from arena.run.plan import Plan
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import find_framework, load_framework


def run_canaries(name, profiles, wires, out):
    """Each canary that the bundled arenas call for, as a trial of the locked version."""
    entry = locked_entry(load_framework(find_framework(name)))
    arenas = tuple(map(load_arena, bundled_arenas().values()))
    plan = Plan((entry,), arenas, profiles=profiles, wires=wires)
    first = {}
    for trial in plan.trials():
        if not trial.unsupported():
            first.setdefault(way_of(trial), trial)
    items = {}
    for trial in first.values():
        item = replace(canary_item(trial), id=trial.item.id, wire=trial.wire, stream=trial.stream)
        assert replace(trial, item=item).modules[0] == trial.modules[0]
        items[item.id, item.wire] = replace(item, id=f"{item.id}-{item.wire}")
    arena = replace(arenas[0], items=tuple(items.values()))
    return list(run_plan(replace(plan, arenas=(arena,)), out, 2, Progress.to(None)).trials())


def test_the_baseline_passes_every_canary(tmp_path):
    trials = run_canaries("baseline", ("tuned",), ("chat", "responses", "messages"), tmp_path)
    assert len(trials) >= 9
    assert {(each["verdict"], each["reason"]) for each in trials} == {("pass", "")}
