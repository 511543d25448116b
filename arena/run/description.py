"""What run.json says about a run."""

import os
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from arena import __version__
from arena.errors import UsageError
from arena.model import tokens
from arena.run.plan import Plan
from arena.run.task import Models
from arena.workers.entry import Entry


def describe_run(plan: Plan, models: Models, trials: int) -> dict[str, Any]:
    return {
        "arena_version": __version__,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "mode": "live" if plan.live else "mock",
        "seed": plan.seed,
        "models": models.names,
        "reasoning_models": models.reasoning,
        "tokens": "counted by the provider" if plan.live else tokens.method(),
        "plan": {
            "items": list(plan.items),
            "tags": list(plan.tags),
            "profiles": list(plan.profiles),
            "wires": list(plan.wires),
            "stream": plan.stream,
            "repeats": plan.repeats,
            "shard": list(plan.shard),
            "trials": trials,
        },
        "arenas": [
            {"name": arena.name, "description": arena.description, "hash": arena.digest}
            for arena in plan.arenas
        ],
        "frameworks": [_describe_entry(entry) for entry in plan.entries],
        "machine": {
            "system": platform.system(),
            "processor": platform.machine(),
            "cores": os.cpu_count(),
            "python": platform.python_version(),
        },
    }


def check_unchanged(stored: dict[str, Any], fresh: dict[str, Any], place: str) -> None:
    """Trials may join a stored run only if they are of the same plan, arenas and versions."""
    if changed := differences(stored, fresh):
        cure = "resume with the same options and files, or start a new run with another --out"
        raise UsageError(
            f"{place}: these have changed since it began: {', '.join(changed)}; {cure}"
        )


def differences(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    before, after = _fingerprint(first), _fingerprint(second)
    return [name for name in before | after if before.get(name) != after.get(name)]


def _describe_entry(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "version": entry.version,
        "lock": _pins(entry.lock),
        "feature_locks": {name: _pins(text) for name, text in entry.feature_locks.items()},
        "manifest": asdict(entry.manifest),
    }


def _pins(lock: str) -> list[str]:
    return [line.strip() for line in lock.splitlines() if line.strip()[:1] not in ("", "#")]


def _fingerprint(info: dict[str, Any]) -> dict[str, Any]:
    return {
        **{f"the {key}": info[key] for key in ("mode", "seed", "models", "tokens")},
        **{f"the plan's {key}": value for key, value in info["plan"].items() if key != "trials"},
        # Shards are dealt by position in the plan.
        "the order of the plan": [each["name"] for each in (*info["arenas"], *info["frameworks"])],
        **{f"arena {arena['name']}": arena["hash"] for arena in info["arenas"]},
        **{
            f"{each['name']} {each['version']}".strip(): (
                each["lock"],
                each.get("feature_locks", {}),
                each["manifest"]["title"],
            )
            for each in info["frameworks"]
        },
    }
