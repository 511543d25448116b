"""The shards of one plan, joined into the run that they would have been."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.load.files import Problems
from arena.run import yardsticks
from arena.run.description import differences
from arena.run.folder import RunFolder


def merge(shards: Sequence[RunFolder], out: Path) -> RunFolder:
    _check(shards)
    info = _as_whole(shards[0].info)
    info["started"] = min(shard.info["started"] for shard in shards)
    if "jobs" in info:
        info["jobs"] = max(shard.info.get("jobs", 0) for shard in shards)
    info["sittings"] = [each for shard in shards for each in shard.info.get("sittings", ())]
    info["plan"]["trials"] = sum(shard.info["plan"]["trials"] for shard in shards)
    for unit in info.get("live", {}).get("spent", ()):
        info["live"]["spent"][unit] = sum(shard.info["live"]["spent"][unit] for shard in shards)
    for shard in shards:
        if error := shard.info.get("live", {}).get("set_up_error"):
            info["live"]["set_up_error"] = error
        for line in yardsticks.stored(shard.info):
            yardsticks.keep(info, line | {"verdict": "pass"})
    # A shard learns an entry's packages and start-up time only if it ran that entry.
    for place, described in enumerate(info["frameworks"]):
        for shard in shards:
            described |= shard.info["frameworks"][place] | described
    _keep_what_all_recorded(info, shards)
    ordered = sorted(shards, key=lambda shard: shard.info["plan"]["shard"])
    trials = ((line, shard.history(line)) for shard in ordered for line in shard.trials())
    return RunFolder.create(out, info, shards[0].items, trials)


def _check(shards: Sequence[RunFolder]) -> None:
    # One that an earlier release ran would agree with any adapter.
    first = max(shards, key=lambda shard: sum(len(each) for each in _recorded(shard.info)))
    problems = Problems()
    total = first.info["plan"]["shard"][1]
    found: dict[int, Path] = {}
    for shard in shards:
        index, of = shard.info["plan"]["shard"]
        changed = differences(_as_whole(first.info), _as_whole(shard.info))
        changed += ["the number of shards"] * (of != total)
        if changed:
            what = ", ".join(changed)
            problems.append(
                f"{shard.path}: differs from {first.path} in {what}; run it again alike"
            )
        elif index in found:
            problems.append(f"{shard.path}: shard {index}/{of} is also {found[index]}; name one")
        with problems.gathered():
            shard.check_finished()
        found.setdefault(index, shard.path)
    if absent := [f"{n}/{total}" for n in range(1, min(total, 10_000) + 1) if n not in found]:
        problems.append(
            f"missing shards: {', '.join(absent)}; run them, and name their folders too"
        )
    problems.raise_if_any()


def _recorded(info: dict[str, Any]) -> list[dict[str, Any]]:
    return [each.get("identity", {}) for each in info["frameworks"]]


def _keep_what_all_recorded(info: dict[str, Any], shards: Sequence[RunFolder]) -> None:
    """The whole must not vouch for a shard that could not be checked."""
    if any("judge" not in shard.info for shard in shards):
        info.pop("judge", None)
    for place, described in enumerate(info["frameworks"]):
        first, *others = (_recorded(shard.info)[place] for shard in shards)
        described["identity"] = {k: v for k, v in first.items() if all(k in o for o in others)}


def _as_whole(info: dict[str, Any]) -> dict[str, Any]:
    whole = copy.deepcopy(info)
    whole["plan"]["shard"] = [1, 1]
    return whole
