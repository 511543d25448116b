"""An arena's kills and faults compile to one schedule, whose labels outlast changes to a script."""

import json
import random
import tomllib
from dataclasses import replace

import pytest

from arena import records
from arena.api import run
from arena.errors import UsageError
from arena.load.arenas import bundled_arenas, load_arena
from arena.load.compiler import compile_arena
from arena.scenario.schedule import Fault, join_faults, split_faults
from arena.scenario.script import Condition, Step
from arena.scenario.written import read_item, written
from tests.support import LOOKUP_CALL, LOOKUP_ITEM, LOOKUP_STEPS, LOOKUP_TOOL, write_arena

CONFIG = tomllib.loads(LOOKUP_TOOL) | {"system_prompt": "Use the tools."}
OTHER_CALL = {"calls": [LOOKUP_CALL | {"arguments": {"order_id": "B-4"}}]}
BUSY = {"status": 503, "headers": {"retry-after": "0"}}


def compiled(steps=LOOKUP_STEPS, **keys):
    return compile_arena("made", [LOOKUP_ITEM | keys], {"lookup": steps}, CONFIG)


def played(arena, out):
    """Each reply's label, and each kill."""
    (trial,) = run(arenas=[arena], frameworks=["baseline"], profiles=["tuned"], out=out).trials
    events = trial.history().events
    return [
        getattr(e, "step", None) or e.subject for e in events if e.kind in ("model_reply", "killed")
    ]


def test_data_compiles_as_its_folder_does(tmp_path):
    keys = {"faults": [BUSY], "kills": "sweep"}
    from_folder = load_arena(write_arena(tmp_path / "made", [LOOKUP_ITEM | keys]))
    assert (compiled(**keys).items, compiled(**keys).digest) == (
        from_folder.items,
        from_folder.digest,
    )
    with pytest.raises(UsageError, match=r"dataset\.jsonl:1: unknown key 'kils'"):
        compiled(kils=[])


def test_a_providers_fault_is_no_part_of_the_script():
    (item,) = compiled([BUSY, LOOKUP_STEPS[0] | {"seconds": 1}, LOOKUP_STEPS[1]]).items
    assert [(step.label, step.seconds) for step in item.scripts["main"]] == [(2, 0), (3, 0)]
    assert item.schedule.faults == (Fault(1, **BUSY), Fault(2, faulty=False, seconds=1))


def test_a_fault_is_spent_once_served_unless_nothing_follows_it(tmp_path):
    steps = [BUSY | {"times": 2}, LOOKUP_STEPS[0], BUSY]
    assert played(compiled(steps, checks=[]), tmp_path)[:6] == [1, 1, 2, 3, 3, 3]


def test_deleting_a_step_retargets_nothing(tmp_path):
    steps = [OTHER_CALL, LOOKUP_STEPS[0], BUSY, LOOKUP_STEPS[1]]
    arena = compiled(steps, kills=[{"at": "request", "step": 2}])
    (item,) = arena.items
    shorter = replace(item, scripts={"main": item.scripts["main"][1:]})
    assert played(replace(arena, items=(shorter,)), tmp_path) == ["step 2", 2, 3, 4]
    assert read_item(json.loads(records.dumps(written(shorter))), "stored") == shorter


def test_splitting_and_joining_lose_nothing():
    chance = random.Random(16)
    provider = [{}, {"status": 500, "body": "x"}, {"cut": "drop"}, {"headers": {"a": "b"}}]
    for _ in range(300):
        steps = []
        for label in range(1, chance.randint(2, 7)):
            keys = chance.choice(provider)
            said = {} if "status" in keys else {"text": str(label)}
            when, faulty = chance.choice([None, Condition(seen="x")]), chance.random() < 0.5
            steps.append(
                Step(**keys, **said, when=when, faulty=faulty, turn=label // 3, label=label)
            )
        assert join_faults(*split_faults({"main": tuple(steps)})) == {"main": tuple(steps)}


@pytest.mark.parametrize("name", bundled_arenas())
def test_every_bundled_item_is_stored_whole(name):
    for item in load_arena(bundled_arenas()[name]).items:
        assert read_item(json.loads(records.dumps(written(item))), "stored") == item
