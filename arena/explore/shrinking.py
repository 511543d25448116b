"""From a scenario that fails to the smallest that has the same finding."""

from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple

from arena.explore.ingredients import (
    INGREDIENTS,
    Scenario,
    by_slot,
    clashes,
    in_order,
    unmet,
    without,
)

Shows = Callable[[Scenario], Awaitable[Scenario | None]]
"""Plays a scenario. If it has the finding, gives it back as it was played."""
_KEY_IS_THE_POINT = {"effect-repeated", "finished-effect-repeated"}
"""A repeat that a key fails to absorb has another cause than one with no key."""


class Shrunk(NamedTuple):
    smallest: Scenario
    forms: tuple[Scenario, ...]
    """Those met on the way that have nothing to spare. Each is a way in which the cause shows."""


async def shrink(scenario: Scenario, codes: frozenset[str], shows: Shows) -> Shrunk:
    forms = [await _trimmed(scenario, shows)]
    while (simpler := await _first(_simpler_ones(forms[-1], codes), shows)) is not None:
        forms.append(await _trimmed(simpler, shows))
    return Shrunk(forms[-1], tuple(forms))


async def _trimmed(scenario: Scenario, shows: Shows) -> Scenario:
    """`tuned` goes last. It stays if it cures a smaller fault of the same code, since shrinking
    would otherwise slide from this cause into that one."""
    while (smaller := await _one_pass(scenario, shows)) != scenario:
        scenario = smaller
    stock = await shows(scenario - {"tuned"}) if "tuned" in scenario else None
    return stock if stock is not None and await _one_pass(stock, shows) == stock else scenario


async def _one_pass(scenario: Scenario, shows: Shows) -> Scenario:
    for name in reversed(in_order(scenario - {"tuned"})):
        if name in scenario and (smaller := await shows(without(scenario, name))) is not None:
            scenario = smaller
    return scenario


def _simpler_ones(scenario: Scenario, codes: frozenset[str]) -> Iterator[Scenario]:
    slots = by_slot(scenario)
    candidates = [_with_one_call(scenario)] if "other" in slots else []
    for name in in_order(scenario):
        simpler = INGREDIENTS[name].simpler
        if simpler and not (name == "keyed" and codes & _KEY_IS_THE_POINT):
            candidates.append(scenario - {name, slots.get(INGREDIENTS[simpler].slot)} | {simpler})
    return (each for each in candidates if not (clashes(each) or any(unmet(each))))


def _with_one_call(scenario: Scenario) -> Scenario:
    """The other call may be needed only for its effect or its gate, which the call can have."""
    slots = by_slot(scenario)
    gates = {slots[slot] for slot in ("gate", "other-gate") if slot in slots}
    kept = scenario - gates - {slots["other"], slots.get("kin")}
    return kept | {slots.get("tool", "effect"), *["yes"] * bool(gates)}


async def _first(candidates: Iterator[Scenario], shows: Shows) -> Scenario | None:
    for candidate in candidates:
        if (played := await shows(candidate)) is not None:
            return played
    return None
