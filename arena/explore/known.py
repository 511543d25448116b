"""Whether a known failure already shows a cause."""

from collections.abc import Sequence

from arena.explore.ingredients import INGREDIENTS, SETTINGS, Scenario, by_slot
from arena.explore.traits import traits
from arena.run.expectations import matches
from arena.run.folder import TrialRecord
from arena.scenario.items import Arena
from arena.subjects.manifest import Expectation

BACKGROUND = frozenset(
    {"effect", "keyed", "yes", "other-yes", "same-tool", "next-turn", "stored", "text-beside"}
    | {name for name, each in INGREDIENTS.items() if each.slot == "other"}
)
"""Many items have these without being about them."""
_DRAWN_FEATURES = ("mcp", "team")


def known_failure(
    code: str,
    scenario: Scenario,
    line: TrialRecord,
    expectations: Sequence[Expectation],
    arenas: Sequence[Arena],
) -> Expectation | None:
    """One with that code, for the found item itself or for an item about the same things."""
    fitting = [e for e in expectations if e.verdict == "fail" and code in (e.codes or [code])]
    if own := next((each for each in fitting if matches(each, line)), None):
        return own
    for arena in arenas:
        for item in arena.items:
            if item.wire not in (None, line["wire"]) or item.stream not in (None, line["stream"]):
                continue
            # Its failure may be due to a feature that no scenario has.
            if any(each.key not in _DRAWN_FEATURES for each in item.features):
                continue
            twin = line | {"arena": arena.name, "item": item.id}
            match = next((each for each in expectations if matches(each, twin)), None)
            if match in fitting and _is_about(traits(item) - SETTINGS, scenario - SETTINGS):
                return match
    return None


def _is_about(item: Scenario, cause: Scenario) -> bool:
    """The item has all that the cause needs, and no other kind of oddity that could be to blame."""
    odd = _with_simpler(item) - BACKGROUND
    if item == cause or not (cause <= _with_simpler(item) and cause - BACKGROUND):
        return item == cause
    return by_slot(odd).keys() - {"other-gate"} <= by_slot(cause).keys()


def _with_simpler(names: Scenario) -> Scenario:
    simpler = frozenset(INGREDIENTS[name].simpler for name in names) - {""}
    return names if simpler <= names else _with_simpler(names | simpler)
