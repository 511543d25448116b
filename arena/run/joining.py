"""Which of an adapter's modules serves all of an item's features, if any does."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from arena.scenario.feature import feature_kinds
from arena.subjects.manifest import Manifest

_FAMILIES = (
    ("*approval", "edit_arguments", "conversation", "durability", "wire_swap"),
    *((pattern,) for kind in feature_kinds().values() for pattern in kind.sides),
)
"""Sides of one thing. A module for a time limit on code, say, cannot help running code."""
_REUSE = ("agent_reuse", "concurrent_reuse")
"""A module with no `build` makes a new agent for each task, and would pass these unearned."""


def modules(manifest: Manifest, needs: Sequence[str]) -> list[str]:
    features = (manifest.features[name] for name in needs if name in manifest.features)
    return [feature.entry for feature in features if feature.entry] or [manifest.main_module]


def joining(manifest: Manifest, needs: Sequence[str]) -> str | None:
    """The first of the needs' modules that serves them all."""
    named = modules(manifest, needs)
    return next((each for each in named if not unjoined(manifest, each, needs)), None)


def unjoined(manifest: Manifest, module: str, needs: Sequence[str]) -> tuple[str, str] | None:
    """A need that is the module's own, and one that it does not serve beside that.

    Unless the manifest says otherwise, a module builds on adapter.py and serves what that does,
    and knows nothing of the other modules.
    """
    features = {name: manifest.features[name] for name in needs if name in manifest.features}
    own = {name: feature for name, feature in features.items() if feature.entry == module}
    for other, feature in features.items():
        for name in own:
            if other in own[name].leaves_out:
                return name, other
        home = feature.entry or manifest.main_module
        if home == module or (home == manifest.main_module and other not in _REUSE):
            continue
        if not any(other in own[name].also_serves or _related(name, other) for name in own):
            return next(iter(own)), other
    return None


def _related(*names: str) -> bool:
    return any(
        all(any(fnmatchcase(name, pattern) for pattern in family) for name in names)
        for family in _FAMILIES
    )
