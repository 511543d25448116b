"""Which of an adapter's modules serve an item's features together, if any do."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import permutations

from arena.scenario.feature import feature_kinds
from arena.subjects.manifest import FeatureSupport, Manifest

_FAMILIES = (
    ("*approval", "edit_arguments", "conversation", "durability", "wire_swap"),
    *((pattern,) for kind in feature_kinds().values() for pattern in kind.sides),
)
"""Sides of one thing. A module for a time limit on code, say, cannot help running code."""
_REUSE = ("agent_reuse", "concurrent_reuse")
"""A module with no `build` makes a new agent for each task, and would pass these unearned."""
NOT_JOINED = "our adapter does not join them, though the framework may"

Features = dict[str, FeatureSupport]


def modules_for(manifest: Manifest, needs: Sequence[str]) -> tuple[str, ...]:
    """The module that runs, which is the first that serves all the needs, and then its parts."""
    features = _declared(manifest, needs)
    entries = [each.entry for each in features.values() if each.entry] or [manifest.main_module]
    serving = (each for each in entries if not _unserved(manifest, each, features))
    return (next(serving, entries[0]), *sorted({f.part for f in features.values() if f.part}))


def conflict(manifest: Manifest, needs: Sequence[str]) -> str | None:
    """Why the framework, or else its adapter, cannot have two of the needs at once."""
    features, module = _declared(manifest, needs), modules_for(manifest, needs)[0]
    for name, other in permutations(features, 2):
        for pattern, reason in features[name].apart.items():
            if fnmatchcase(other, pattern):
                return f"{name} with {other}: {reason}"
    if pair := _left_out(features, module) or _unserved(manifest, module, features):
        return f"{pair[0]} with {pair[1]}: {NOT_JOINED}"
    locks = {f.requirements: name for name, f in features.items() if f.part and f.requirements}
    if len(locks) > 1 and not manifest.lock_of(module):
        first, second, *_ = locks.values()
        return f"{first} with {second}: {NOT_JOINED} (they run under different locks)"
    return None


def _declared(manifest: Manifest, needs: Sequence[str]) -> Features:
    return {name: manifest.features[name] for name in needs if name in manifest.features}


def _left_out(features: Features, module: str) -> tuple[str, str] | None:
    for name, other in permutations(features, 2):
        in_use = features[name].entry in (None, module)
        if in_use and _among(other, features[name].leaves_out):
            return name, other
    return None


def _unserved(manifest: Manifest, module: str, features: Features) -> tuple[str, str] | None:
    """A need that is the entry's own, and one that it does not serve beside that.

    Unless the manifest says otherwise, an entry builds on adapter.py and serves what that does by
    itself. It knows nothing of the parts, or of other entries.
    """
    own = {name: feature for name, feature in features.items() if feature.entry == module}
    if not own:
        return None
    for other, feature in features.items():
        home = feature.module or manifest.main_module
        if home == module or (home == manifest.main_module and other not in _REUSE):
            continue
        if feature.part and module == manifest.main_module:
            continue
        if not any(_among(other, own[name].also_serves) or _related(name, other) for name in own):
            return next(iter(own)), other
    return _left_out(features, module)


def _among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _related(*names: str) -> bool:
    return any(all(_among(name, family) for name in names) for family in _FAMILIES)
