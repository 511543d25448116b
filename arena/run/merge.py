"""The shards of one plan, joined into the run that they would have been."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.load.files import Problems
from arena.run.description import differences
from arena.run.folder import RunFolder, TrialWriter


def merge(shards: Sequence[RunFolder], out: Path) -> RunFolder:
    _check(shards)
    info = _as_whole(shards[0].info)
    info["started"] = min(shard.info["started"] for shard in shards)
    info["plan"]["trials"] = sum(shard.info["plan"]["trials"] for shard in shards)
    for unit in info.get("live", {}).get("spent", ()):
        info["live"]["spent"][unit] = sum(shard.info["live"]["spent"][unit] for shard in shards)
    # A shard learns an entry's packages and start-up time only if it ran that entry.
    for place, described in enumerate(info["frameworks"]):
        for shard in shards:
            described |= shard.info["frameworks"][place] | described
    items = ((arena, item) for (arena, _), item in shards[0].items.items())
    merged = RunFolder.create(out, info, items)
    writer = TrialWriter(merged)
    try:
        for shard in sorted(shards, key=lambda shard: shard.info["plan"]["shard"]):
            for line in shard.trials():
                writer.add(line, shard.history(line))
    finally:
        writer.close()
    return merged


def _check(shards: Sequence[RunFolder]) -> None:
    first, problems = shards[0], Problems()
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
        planned, held = shard.info["plan"]["trials"], sum(1 for _ in shard.trials())
        if held != planned:
            problems.append(
                f"{shard.path}: holds {held} of {planned} trials; finish it with --resume"
            )
        found.setdefault(index, shard.path)
    if absent := [f"{n}/{total}" for n in range(1, min(total, 10_000) + 1) if n not in found]:
        problems.append(
            f"missing shards: {', '.join(absent)}; run them, and name their folders too"
        )
    if problems:
        raise UsageError(*problems)


def _as_whole(info: dict[str, Any]) -> dict[str, Any]:
    whole = copy.deepcopy(info)
    whole["plan"]["shard"] = [1, 1]
    return whole
