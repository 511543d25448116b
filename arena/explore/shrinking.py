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
    for name in in_order(scenario):
        simpler = INGREDIENTS[name].simpler
        if simpler and not (name == "keyed" and codes & _KEY_IS_THE_POINT):
            replaced = by_slot(scenario).get(INGREDIENTS[simpler].slot)
            changed = scenario - {name, replaced} | {simpler}
            # The call takes over the other's gate, and so its part as the one with an effect.
            if INGREDIENTS[name].slot == "other-gate" and "tool" not in by_slot(scenario):
                changed |= {"effect"}
            if not (clashes(changed) or any(unmet(changed))):
                yield changed


async def _first(candidates: Iterator[Scenario], shows: Shows) -> Scenario | None:
    for candidate in candidates:
        if (played := await shows(candidate)) is not None:
            return played
    return None
