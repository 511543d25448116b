"""The trials that a snapshot holds, so that a run can repeat them whatever the defaults are now."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from arena.compare.snapshot import open_snapshot
from arena.errors import UsageError
from arena.run.plan import Precedent
from arena.scenario.items import Arena

_MODEL = re.compile(r'model = "([^"\\]+)"')


def precedent_of(name: str, arenas: Sequence[Arena]) -> Precedent:
    snapshot = open_snapshot(name)
    if snapshot.mode != "mock":
        raise UsageError(f"--like: {name} is of a live run; give a mock run, or its snapshot")
    items = {(arena.name, item.id): item for arena in arenas for item in arena.items}
    wires: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    named: dict[bool, Counter[tuple[str, str]]] = {True: Counter(), False: Counter()}
    for who, side in snapshot.sides.items():
        for case, trial in side.trials.items():
            if (item := items.get((case.arena, case.item))) is None:
                continue
            wires[who.framework, case.arena, case.item].add(case.wire)
            if not (item.model or item.fallback or item.schedule.resume_wire):
                found = map(_MODEL.fullmatch, trial.observation().get("parameters", ()))
                named[item.reasons].update((case.wire, each[1]) for each in found if each)
    # The last pair for a wire is its commonest.
    usual, reasoning = (dict(p for p, _ in named[key].most_common()[::-1]) for key in (False, True))
    return Precedent({key: sorted(each) for key, each in wires.items()}, usual, reasoning)
