"""What run.json says about a run."""

import contextlib
import hashlib
import os
import platform
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from arena import __version__, paths
from arena.errors import UsageError
from arena.invocation import from_here
from arena.model import tokens
from arena.run.identity import entry_identity, judge_digest, values_check
from arena.run.plan import Plan, Precedent
from arena.run.task import Models
from arena.subjects.agent_program import installed_packages
from arena.subjects.credentials import MaskedCommand, masked_arguments, without_logins
from arena.subjects.entry import AGENT, Entry
from arena.subjects.pins import pins_in


def describe_run(plan: Plan, models: Models, trials: int) -> dict[str, Any]:
    return {
        "arena_version": __version__,
        "judge": judge_digest(),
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
            **({"like": _digest(plan.like)} if plan.like else {}),
            **({"core_only": True} if plan.core_only else {}),
            **({"upgrade_from": earlier.version} if (earlier := plan.entries[0].earlier) else {}),
        },
        "arenas": [
            {"name": arena.name, "description": arena.description, "hash": arena.digest}
            | _place(arena.folder, paths.ARENAS)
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
    """Trials may join a stored run only if they are of the same plan, arenas and subjects."""
    if changed := differences(stored, fresh):
        cure = "resume with the same options and files, or start a new run with another --out"
        raise UsageError(
            f"{place}: these have changed since it began: {', '.join(changed)}; {cure}"
        )


def differences(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    before, after = _fingerprint(first), _fingerprint(second)
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    before, after = (_identities(info) | _particulars(info) for info in (first, second))
    return changed + [name for name in before if before[name] != after.get(name, before[name])]


def unchecked(infos: Sequence[dict[str, Any]]) -> str | None:
    """Says what `differences` had to take on trust, in runs that an earlier release began."""
    wanted = ["Arena's judging code"]
    for each in infos[0]["frameworks"]:
        keys = ("files", "packages") if is_agent(each) else ("adapter",)
        keys = ("source",) if "source" in each.get("identity", {}) else keys
        wanted += [_label(each, key) for key in (*keys, "expectations")]
    recorded = [_identities(info) for info in infos]
    if lacking := [name for name in wanted if not all(name in each for each in recorded)]:
        return (
            f"an earlier Arena did not record these, so they are not checked: {', '.join(lacking)}"
        )
    return None


def is_agent(described: dict[str, Any]) -> bool:
    return (described["name"], described["version"]) == (AGENT, "")


def package_count(described: dict[str, Any]) -> int:
    """Those of a service, and the runtime, are listed as OWNER/NAME. npm's scopes begin with @."""
    return sum(name[0] == "@" or "/" not in name for name in described.get("packages", ()))


def mask_commands(info: dict[str, Any]) -> str:
    """In place, since Arena 0.1.0 stored them whole. Returns the agent's, if it held any value."""
    if command := info.get("live", {}).get("command"):
        with contextlib.suppress(ValueError):
            info["live"]["command"] = shlex.join(masked_arguments(shlex.split(command)))
    for described in filter(is_agent, info.get("frameworks", ())):
        stored = str(described["manifest"]["title"])
        if (masked := MaskedCommand(stored)).values:
            described["manifest"]["title"] = masked.text
            described.setdefault("identity", {}).setdefault("values", values_check(masked))
            return stored
    return ""


def with_command(info: dict[str, Any], command: str) -> dict[str, Any]:
    described = [
        each | {"manifest": each["manifest"] | {"title": command}} if is_agent(each) else each
        for each in info["frameworks"]
    ]
    return info | {"frameworks": described}


def _describe_entry(entry: Entry) -> dict[str, Any]:
    manifest = asdict(entry.manifest)
    for part in (manifest, *manifest["features"].values()):
        part["requires"] = [without_logins(each) for each in part["requires"]]
    return {
        "name": entry.name,
        "version": entry.version,
        "lock": installed_packages(entry) if entry.is_program else _stored(entry.lock),
        "feature_locks": {name: _stored(text) for name, text in entry.feature_locks.items()},
        "identity": entry_identity(entry),
        "manifest": manifest,
        **({} if entry.is_program else _place(entry.framework.own_folder, paths.FRAMEWORKS)),
    }


def _place(folder: Path, bundled: Path) -> dict[str, str | None]:
    """For the commands that a report offers. A bundled one is known by its name."""
    return {} if folder.resolve().parent == bundled.resolve() else {"folder": from_here(folder)}


def _digest(like: Precedent) -> str:
    return hashlib.sha256(repr(sorted(like.wires.items())).encode()).hexdigest()[:16]


def _stored(lock: str) -> list[str]:
    return pins_in(without_logins(lock))


def _fingerprint(info: dict[str, Any]) -> dict[str, Any]:
    return {
        **{f"the {key}": info[key] for key in ("mode", "seed", "models", "tokens")},
        **{f"the plan's {key}": value for key, value in info["plan"].items() if key != "trials"},
        # Shards are dealt by position in the plan.
        "the order of the plan": [each["name"] for each in (*info["arenas"], *info["frameworks"])],
        **{f"arena {arena['name']}": arena["hash"] for arena in info["arenas"]},
        **dict(map(_subject, info["frameworks"])),
    }


def _subject(described: dict[str, Any]) -> tuple[str, Any]:
    title = described["manifest"]["title"]
    if is_agent(described):
        return "the agent's command", title
    locks = {"": described["lock"], **described.get("feature_locks", {})}
    return _label(described), ({n: _stored("\n".join(pins)) for n, pins in locks.items()}, title)


def _identities(info: dict[str, Any]) -> dict[str, Any]:
    """Those that it has: earlier releases recorded none."""
    found = {"Arena's judging code": info["judge"]} if "judge" in info else {}
    for each in info["frameworks"]:
        identity = each.get("identity", {})
        found |= {_label(each, key): value for key, value in identity.items()}
        if "files" in identity:
            found |= {_label(each, "files"): True, _label(each, "packages"): each["lock"]}
    return found


def _particulars(info: dict[str, Any]) -> dict[str, Any]:
    """Those of which two shards of one run may each have only some."""
    live = info.get("live", {})
    files = (each.get("identity", {}).get("files", {}) for each in info["frameworks"])
    return {
        **{f"the base URL of {wire}": url for wire, url in live.get("base_urls", {}).items()},
        **{f"the price of {model}": price for model, price in live.get("prices", {}).items()},
        **{f"the agent's file {name}": digest for each in files for name, digest in each.items()},
    }


def _label(described: dict[str, Any], key: str = "") -> str:
    who = (
        "the agent"
        if is_agent(described)
        else f"{described['name']} {described['version']}".strip()
    )
    what = {"values": "assigned values", "env": "--env names"}.get(key, key)
    return f"the {what} of {who}" if key else who
