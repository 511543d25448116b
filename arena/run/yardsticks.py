"""What `baseline` uses on the wires of the others' trials, where the plan has it on another.

Wires differ in size, so a ratio across two would credit a framework with its protocol. These are
no trials of the run: only their figures are kept, in run.json.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from arena.run.folder import TrialRecord
from arena.run.plan import Plan, Precedent

BASELINE = "baseline"
JOBS = 16
"""They mostly wait, and their times are not kept."""
_PLACE = ("arena", "item", "profile", "wire")
_FIGURES = ("model_calls", "request_bytes", "prompt_tokens", "completion_tokens")


def missing(plan: Plan, info: dict[str, Any], lines: Iterable[TrialRecord]) -> Plan | None:
    control = [entry for entry in plan.entries if entry.name == BASELINE][:1]
    if not control or len(plan.entries) == 1 or plan.live:
        return None
    alone = replace(plan, entries=tuple(control), repeats=1, shard=(1, 1))
    known = {(t.arena.name, t.item.id, t.profile, t.wire) for t in alone.trials()}
    known |= {_place(line) for line in stored(info)}
    wires: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for line in lines:
        if line["verdict"] == "pass" and _place(line) not in known:
            wires[BASELINE, line["arena"], line["item"]].add(line["wire"])
    like = Precedent({key: sorted(each) for key, each in wires.items()}, {}, {})
    return replace(alone, like=like) if wires else None


def keep(info: dict[str, Any], line: TrialRecord) -> None:
    if line["verdict"] == "pass":
        way = info.setdefault("yardsticks", {}).setdefault(_way(line), {})
        way[line["item"]] = " ".join(str(line[name]) for name in _FIGURES)


def stored(info: dict[str, Any]) -> Iterator[TrialRecord]:
    for way, items in info.get("yardsticks", {}).items():
        profile, wire, arena = way.split("/", 2)
        for item, figures in items.items():
            place = dict(zip(_PLACE, (arena, item, profile, wire), strict=True))
            yield place | dict(zip(_FIGURES, map(int, figures.split()), strict=True))


def _way(line: TrialRecord) -> str:
    return f"{line['profile']}/{line['wire']}/{line['arena']}"


def _place(line: TrialRecord) -> tuple[Any, ...]:
    return tuple(line[name] for name in _PLACE)
