"""An item as arenas and run folders spell it: one flat object, with its faults among the steps."""

from dataclasses import MISSING, field, fields, make_dataclass, replace
from functools import cache
from typing import Any

from arena import records
from arena.scenario.feature import feature_kinds
from arena.scenario.items import Item
from arena.scenario.schedule import Schedule

Faults = tuple[dict[str, Any], ...]
"""The key `faults`: steps that loading puts into the script, first or `after` a tool's call."""

_SCHEDULED = [each.name for each in fields(Schedule) if each.name != "faults"]
_ORDER = (
    *("id", "input", "checks", "system_prompt", "tools", "limits", "temperature", "scripts"),
    *("answer", "faults", "description", "source", "tags", "output_schema", "context", "accept"),
    *("approvals", "delivery", "kills", "turns", "reuse", "reruns", "wire", "resume_wire"),
    *("model", "stream", "fallback", "needs", "attempts", "mock_only", "replay"),
    *("cancel", "deploy"),
)
"""Stored digests of arenas depend on it."""


def read_item(data: Any, place: str) -> Item:
    return assemble(**vars(records.build(_flat(), data, place)))


def assemble(**keys: Any) -> Item:
    """From the flat keys, whose values have their types already."""
    keys.pop("faults", None)
    schedule = Schedule(**{key: keys.pop(key) for key in _SCHEDULED if key in keys})
    given = ((kind, keys.pop(key, None)) for key, kind in feature_kinds().items())
    features = tuple(kind(value) if kind.is_list else value for kind, value in given if value)  # type: ignore[call-arg]
    item = Item(**keys, schedule=schedule, features=features)
    return item.with_scripts(item.scripts)


def written(item: Item, faults: Faults = ()) -> dict[str, Any]:
    """The keys that differ from their defaults, for `records.dumps`."""
    keys = {key: getattr(item.schedule if key in _SCHEDULED else item, key, ()) for key in _ORDER}
    for each in item.features:
        keys[each.key] = next(iter(vars(each).values())) if each.is_list else each
    keys["scripts"] = {
        name: [replace(s, label=0) if s.label == n else s for n, s in enumerate(steps, 1)]
        for name, steps in item.written_scripts.items()
    }
    plain: dict[str, Any] = records.plain(_flat()(**keys | {"faults": faults}))
    return plain


@cache
def _flat() -> type:
    members: dict[str, tuple[Any, Any]] = {"faults": (Faults, ())}
    for kind in (Schedule, Item):
        for each in (each for each in fields(kind) if each.name not in members):
            fresh = each.default_factory is not MISSING
            default = field(default_factory=dict) if fresh else field(default=each.default)
            members[each.name] = (each.type, default)
    for key, feature in feature_kinds().items():
        own = fields(feature)  # type: ignore[arg-type]
        members[key] = (own[0].type, ()) if feature.is_list else (feature | None, None)
    order = (each for key in _ORDER for each in (key, *_following(key)))
    return make_dataclass("Written", [(key, *members[key]) for key in order], kw_only=True)


def _following(key: str) -> list[str]:
    return [name for name, kind in feature_kinds().items() if kind.written_after == key]
