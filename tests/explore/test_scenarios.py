"""What is drawn, what it is written as, and how it shrinks. No process runs here."""

import asyncio
import random
from dataclasses import replace
from functools import cache
from itertools import combinations

import pytest

from arena.errors import UsageError
from arena.explore.drawing import MOST_INGREDIENTS, Drawer
from arena.explore.ingredients import (
    INGREDIENTS,
    SETTINGS,
    clashes,
    id_of,
    named,
    unmet,
    without,
)
from arena.explore.items import arena_of
from arena.explore.known import known_failure
from arena.explore.shrinking import shrink
from arena.explore.traits import traits
from arena.explore.values import VALUES, kind_of
from arena.load.arenas import bundled_arenas, load_arena
from arena.subjects.manifest import Expectation


@cache
def is_written(scenario):
    try:
        arena_of([scenario])
    except UsageError:
        return False
    return True


@cache
def drawn(seed, count=500):
    drawer = Drawer(str(seed), lambda each: each if is_written(each) else None, [])
    return [drawer.draw(lambda _: False) for _ in range(count)]


@cache
def bundled(name):
    return load_arena(bundled_arenas()[name])


def test_the_table_names_only_what_it_holds():
    known = INGREDIENTS.keys() | {each.slot for each in INGREDIENTS.values()}
    for each in INGREDIENTS.values():
        words = f"{each.needs} {each.apart} {each.simpler}".replace("|", " ").split()
        assert set(words) <= known, each.name


def test_drawn_scenarios_are_small_sound_and_varied():
    scenarios = drawn(1)
    for scenario in scenarios:
        assert not clashes(scenario)
        assert not any(unmet(scenario))
        assert len(scenario - SETTINGS) <= MOST_INGREDIENTS
        assert named(id_of(scenario)) == scenario - {"tuned"}
    assert len(set(scenarios)) > 0.97 * len(scenarios)
    assert set().union(*scenarios) == INGREDIENTS.keys()


def test_the_seed_alone_decides_what_is_drawn():
    assert drawn(1, 40) == drawn(1)[:40]
    assert drawn(2, 40) != drawn(1, 40)


def test_every_gate_soon_meets_every_kill_that_it_can():
    met = {frozenset(pair) for scenario in drawn(1) for pair in combinations(scenario, 2)}
    kills = [name for name, each in INGREDIENTS.items() if each.slot == "upset"]
    pairs = [frozenset({gate, kill}) for gate in ("yes", "no", "edit") for kill in kills]
    possible = [pair for pair in pairs if not clashes(pair)]
    assert sum(pair in met for pair in possible) > 0.8 * len(possible)


def test_a_spent_combination_is_seldom_drawn_again():
    drawer = Drawer("1", lambda each: each, [])
    scenarios = [drawer.draw(lambda each: "effect" in each) for _ in range(200)]
    usual = sum("effect" in each for each in drawn(1)[:200])
    assert sum("effect" in each for each in scenarios) < usual / 5


def test_an_item_has_no_checks_and_shows_its_ingredients_without_its_name():
    unseen = {"mcp-http", "kill-request"} | SETTINGS
    """A kill at any request but the first reads as one at the next request."""
    for scenario in drawn(1)[:150]:
        (item,) = arena_of([scenario]).items
        assert not item.checks
        # The message after a cancel may be the only later turn, and it stays in the process.
        idle = set() if item.schedule.turns else {"stored"}
        # A message takes the place of every decision.
        idle |= {"other-yes", "other-no"} if "message-instead" in scenario else set()
        assert scenario - unseen - idle <= traits(replace(item, id="renamed")), id_of(scenario)


@pytest.mark.parametrize("name", VALUES)
def test_an_odd_value_is_known_by_its_kind(name):
    assert kind_of(VALUES[name].value) == name
    assert kind_of(VALUES[name].usual) in (None, "nested")


def test_shrinking_ends_on_just_what_the_fault_needs():
    chance = random.Random(3)
    for scenario in drawn(1)[:150]:
        needed = frozenset(chance.sample(sorted(scenario), min(2, len(scenario))))

        async def shows(candidate, needed=needed):
            return candidate if needed <= candidate else None

        smallest = asyncio.run(shrink(scenario, frozenset({"stopped"}), shows)).smallest
        assert needed <= smallest
        assert not any(needed <= without(smallest, name) for name in smallest)


def test_a_fault_of_any_effect_under_a_race_shrinks_to_one_call():
    async def shows(candidate):
        return candidate if "race" in candidate and candidate & {"effect", "after"} else None

    shrunk = asyncio.run(shrink(named("no.after.race"), frozenset({"effect-repeated"}), shows))
    assert id_of(shrunk.smallest) == "effect.yes.race"


@pytest.mark.parametrize(
    ("arena", "item", "code", "scenario", "is_known"),
    [
        ("human_in_the_loop", "edit", "edit-ignored", "edit", True),
        ("human_in_the_loop", "edit", "call-lost", "edit", False),
        ("human_in_the_loop", "edit", "edit-ignored", "edit.kill-call", False),
        ("human_in_the_loop", "edit-to-zero", "edit-ignored", "edit", False),
        ("durable_state", "plain.effect-2", "edit-ignored", "effect.kill-effect", True),
        ("combinations", "delegate.no", "edit-ignored", "delegate.no", True),
        ("combinations", "delegate.no", "edit-ignored", "no", False),
        ("combinations", "mcp.kill", "edit-ignored", "mcp.kill-call", True),
        ("combinations", "traced.kill", "edit-ignored", "kill-call", False),
    ],
)
def test_a_known_failure_covers_only_its_own_cause(arena, item, code, scenario, is_known):
    expected = Expectation(arena, item, "It is known.", finding="edit-ignored")
    line = {"framework": "f", "version": "1", "profile": "stock", "wire": "chat", "stream": False}
    line |= {"arena": "found", "item": scenario, "repeat": 1}
    match = known_failure(code, named(scenario), line, [expected], [bundled(arena)])
    assert match is (expected if is_known else None)
