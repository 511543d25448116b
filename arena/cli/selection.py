"""From the options of `run` to a plan."""

import argparse
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from arena.adapter.task import WIRES
from arena.cli.coverage import check_coverage
from arena.cli.options import choices_list, comma_list
from arena.errors import UsageError, suggest
from arena.load.arenas import CONFIG, bundled_arenas, find_arena, load_arena
from arena.load.files import Problems, read_toml
from arena.run.plan import Plan
from arena.scenario.items import Arena
from arena.scenario.needs import PROFILES
from arena.subjects.containment import SET_BY_ARENA
from arena.subjects.entry import Entry, agent_entry, locked_entry
from arena.subjects.frameworks import (
    bundled_frameworks,
    find_framework,
    load_expectations,
    load_framework,
)


def make_plan(options: argparse.Namespace, say: Callable[[str], None]) -> Plan:
    wires = choices_list("--wire", options.wire, WIRES)
    profiles = choices_list("--profile", options.profile, PROFILES) or ("stock",)
    passed, problems = _passed_variables(options), Problems()
    arenas = _arenas(comma_list(options.arena), problems)
    entries = _entries(options, wires, passed, problems, say)
    for name, times in Counter(arena.name for arena in arenas).items():
        if times > 1:
            problems.append(f"two arenas are named {name!r}; rename one folder")
    for (name, _), times in Counter((entry.name, entry.version) for entry in entries).items():
        if times > 1:
            problems.append(f"two frameworks are named {name!r} at one version; rename one folder")
    problems.raise_if_any()
    plan = Plan(
        tuple(entries),
        tuple(arenas),
        _item_patterns(options.item or [], arenas),
        tuple(comma_list(options.tag)),
        profiles,
        wires,
        options.stream,
        options.repeats,
        options.seed,
        shard=options.shard,
    )
    check_coverage(plan, options)
    return plan


def _passed_variables(options: argparse.Namespace) -> tuple[str, ...]:
    given = options.env or ()
    if given and options.agent is None:
        raise UsageError("--env: only an --agent program takes variables; add one, or leave it out")
    names = [name for each in given for name in ([each] if "=" in each else each.split(","))]
    keys = [each.rpartition("=")[2] for each in options.api_key_env or ()]
    for name in names:
        if name in (*SET_BY_ARENA, *keys):
            raise UsageError(
                f"--env {name}: Arena sets that itself, and keeps a provider's key from the agent; "
                "leave it out, and use --mode live for a real model"
            )
        if name not in os.environ:
            # `--env $NAME` is an easy slip.
            if not name.isidentifier() or name in os.environ.values():
                raise UsageError("--env: give a variable's name alone, and export its value")
            raise UsageError(f"--env {name}: it is not set; export it, or leave it out")
    return tuple(dict.fromkeys(names))


def _arenas(names: list[str], problems: Problems) -> list[Arena]:
    bundled = bundled_arenas()
    if not names:
        names = [name for name, folder in bundled.items() if read_toml(folder / CONFIG).get("core")]
    folders: dict[Path, Path] = {}
    # A folder that is asked for takes the place of its bundled namesake in `all`.
    own = {Path(name).resolve().name for name in names if Path(name, CONFIG).is_file()}
    everything = [str(folder) for name, folder in bundled.items() if name not in own]
    for name in _expanded(names, everything):
        with problems.gathered():
            folders.setdefault((folder := find_arena(name)).resolve(), folder)
    arenas = []
    for folder in folders.values():
        with problems.gathered():
            arenas.append(load_arena(folder))
    return sorted(arenas, key=lambda arena: not arena.core) if "all" in names else arenas


def _entries(
    options: argparse.Namespace,
    wires: tuple[str, ...],
    passed: tuple[str, ...],
    problems: Problems,
    say: Callable[[str], None],
) -> list[Entry]:
    names, entries = comma_list(options.framework), []
    by_default = not names and options.agent is None
    for name in _expanded(["all"] if by_default else names, list(bundled_frameworks())):
        with problems.gathered():
            if (entry := _entry(name, say)) not in entries:  # `latest` may be the locked one.
                entries.append(entry)
    if by_default or "all" in names:
        entries.sort(key=lambda entry: not entry.manifest.control)
    if by_default and (large := [entry.name for entry in entries if entry.manifest.large]):
        say(f"Leaving out the large installs: {', '.join(large)}. Add them with -f all.")
        entries = [entry for entry in entries if not entry.manifest.large]
    with problems.gathered():
        if options.agent is not None:
            entries.append(agent_entry(options.agent, wires, options.stream, passed))
        if options.expected:
            known = load_expectations(options.expected)
            entries = [
                replace(e, framework=replace(e.framework, expectations=known)) for e in entries
            ]
    return entries


def split_version(name: str) -> tuple[str, str | None]:
    """NAME@VERSION, where NAME may be a folder whose own name holds an @."""
    if "@" not in Path(name).name or Path(name).is_dir():
        return name, None
    folder, _, version = name.rpartition("@")
    return folder, version


def _entry(given: str, say: Callable[[str], None]) -> Entry:
    name, version = split_version(given)
    framework = load_framework(find_framework(name))
    if version is None:
        return locked_entry(framework)
    from arena.subjects.releases import release_entry  # Its imports would slow every other run.

    return release_entry(framework, version, say)


def _expanded(names: list[str], everything: list[str]) -> list[str]:
    expanded = (each for name in names for each in (everything if name == "all" else [name]))
    return list(dict.fromkeys(expanded))


def _item_patterns(given: list[str], arenas: list[Arena]) -> tuple[str, ...]:
    ids = {item.id for arena in arenas for item in arena.items}
    patterns = [part for each in given for part in ([each] if each in ids else each.split(","))]
    for pattern in patterns:
        if pattern not in ids and not any(fnmatchcase(each, pattern) for each in ids):
            raise UsageError(
                f"--item: no item {pattern!r} in these arenas; {suggest(pattern, ids)}"
            )
    return tuple(patterns)
