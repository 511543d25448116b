"""From the options of `run` to a plan."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from arena.adapter.task import WIRES
from arena.api.options import RunOptions, comma_list
from arena.errors import UsageError, suggest
from arena.load.app import command_problem
from arena.load.arenas import bundled_arenas, find_arena, load_arena
from arena.load.compiler import CONFIG
from arena.load.files import Problems, read_toml
from arena.run.plan import Plan
from arena.scenario.items import Arena
from arena.scenario.profiles import PROFILES, STOCK, added_by, base_of, stock_with
from arena.subjects.containment import SET_BY_ARENA
from arena.subjects.entry import Entry, agent_entry, app_entry, locked_entry
from arena.subjects.frameworks import (
    bundled_frameworks,
    find_framework,
    load_expectations,
    load_framework,
    split_version,
)
from arena.subjects.manifest import Framework
from arena.subjects.node import program as node_program


def make_plan(options: RunOptions, say: Callable[[str], None]) -> Plan:
    wires = _chosen("--wire", options.wires, WIRES)
    profiles = _profiles(options.profiles)
    problems = Problems()
    arenas = _arenas(options.arenas, problems)
    passed = passed_variables(options, bool(problems) or any(arena.app for arena in arenas))
    entries = _entries(options, arenas, wires, passed, problems, say)
    for name, times in Counter(arena.name for arena in arenas).items():
        if times > 1:
            problems.append(f"two arenas are named {name!r}; rename one folder")
    for (name, _), times in Counter((entry.name, entry.version) for entry in entries).items():
        if times > 1:
            problems.append(f"two frameworks are named {name!r} at one version; rename one folder")
    problems.raise_if_any()
    _check_settings(profiles, entries)
    plan = Plan(
        tuple(entries),
        tuple(arenas),
        _item_patterns(options.items, arenas),
        tuple(comma_list(options.tags)),
        profiles,
        wires,
        options.stream,
        options.repeats,
        options.seed,
        shard=options.part(),
        core_only=not (options.arenas or options.items or options.tags or options.like),
    )
    if options.upgrade_from is not None:
        from arena.api.upgrading import upgrading  # Its imports would slow other runs.

        plan = upgrading(plan, options.upgrade_from, say)
    if options.like is not None:
        plan = _like(plan, str(options.like))
    check_coverage(plan, options)
    return plan


def _like(plan: Plan, name: str) -> Plan:
    from arena.compare.precedent import precedent_of  # Its imports would slow other runs.

    plan = replace(plan, like=precedent_of(name, plan.arenas))
    entries = tuple(
        entry
        for entry in plan.entries
        if any(replace(plan, entries=(entry,), shard=(1, 1)).trials())
    )
    if not entries:
        cure = "give the frameworks or the agent, and the arenas, that it was made with"
        raise UsageError(f"--like: {name} holds none of these trials; {cure}")
    return replace(plan, entries=entries)


def plan_for(options: RunOptions, say: Callable[[str], None], framework: Framework) -> Plan:
    """Of its locked version, over all arenas unless the options name some."""
    arenas = options.arenas or ["all"]
    return make_plan(replace(options, frameworks=[framework.own_folder], arenas=arenas), say)


def check_coverage(plan: Plan, options: RunOptions) -> None:
    """Refuses a choice that adds no trial, since the run would be green without it."""
    # No framework, profile or repeat has items or wires that another lacks. Every shard must
    # give the same answer.
    kinds = tuple({bool(entry.applications): entry for entry in reversed(plan.entries)}.values())
    one = replace(plan, entries=kinds, profiles=("stock",), repeats=1, shard=(1, 1))
    trials = list(one.trials())
    tags = {tag for arena in plan.arenas for item in arena.items for tag in item.tags}
    Problems(
        f"--tag {tag!r}: no item here has it, so it gives no trial to run; {suggest(tag, tags)}"
        for tag in plan.tags
        if tag not in tags
    ).raise_if_any()
    filters = f"--item, --tag, --wire{', --mode' * plan.live} or --stream"
    if not trials:
        raise UsageError(f"these options leave no trial to run; loosen {filters}")
    idle = [f"--tag {tag}" for tag in plan.tags if not any(tag in t.item.tags for t in trials)]
    for pattern in plan.items:
        alone = replace(plan, items=(pattern,))
        idle += [f"--item {pattern}"] * (not any(alone.selects(t.item) for t in trials))
    # What `all` or a default brings in may well be filtered out.
    named = {
        each.name if isinstance(each, Arena) else find_arena(each).resolve().name
        for each in _spread(options.arenas)
        if each != "all"
    }
    idle += [f"--arena {name}" for name in sorted(named - {trial.arena.name for trial in trials})]
    wires = {"all", *(trial.wire for trial in trials)}
    idle += [f"--wire {wire}" for wire in comma_list(options.wires) if wire not in wires]
    Problems(
        f"{choice}: the other options leave it no trial; leave it out, or loosen {filters}"
        for choice in idle
    ).raise_if_any()


def _chosen(option: str, values: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    names = comma_list(values)
    for name in names:
        if name not in (*known, "all"):
            raise UsageError(f"{option}: unknown value {name!r}; {suggest(name, known)}")
    return tuple(known if "all" in names else names)


def _profiles(given: Sequence[str]) -> tuple[str, ...]:
    names = comma_list(given)
    partial = [name for name in names if base_of(name) == STOCK and added_by(name)]
    whole = _chosen("--profile", [name for name in names if name not in partial], PROFILES)
    return tuple(dict.fromkeys((*whole, *(stock_with(added_by(n)) for n in partial)))) or (STOCK,)


def _check_settings(profiles: Sequence[str], entries: Sequence[Entry]) -> None:
    """A profile is for the frameworks that have its settings, and none may be left with nothing."""
    for profile in profiles:
        if not any(entry.manifest.has_profile(profile) for entry in entries):
            known = {each for entry in entries for each in entry.manifest.switches()}
            wrong = next((each for each in added_by(profile) if each not in known), None)
            cure = "give those of one framework" if wrong is None else suggest(wrong, known)
            raise UsageError(f"--profile {profile}: no framework here has such settings; {cure}")
    for entry in entries:
        if not any(map(entry.manifest.has_profile, profiles)):
            raise UsageError(
                f"--profile: {entry.name} has none of these settings; leave it out, or add stock"
            )


def passed_variables(options: RunOptions, replays: bool) -> tuple[str, ...]:
    given = options.env
    if given and options.agent is None and not replays:
        raise UsageError(
            "--env: only an --agent program or a recorded application takes variables; "
            "add one, or leave it out"
        )
    names = [name for each in given for name in ([each] if "=" in each else each.split(","))]
    keys = [each.rpartition("=")[2] for each in options.api_key_env]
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


def _spread(given: Sequence[str | Path | Arena]) -> list[str | Arena]:
    return [each for v in given for each in ([v] if isinstance(v, Arena) else comma_list([v]))]


def _arenas(given: Sequence[str | Path | Arena], problems: Problems) -> list[Arena]:
    """`all` and the default are the bundled ones, whatever folders are here."""
    names, bundled = _spread(given), list(bundled_arenas().values())
    sources: list[Path | Arena] = [
        f for f in bundled if not names and read_toml(f / CONFIG).get("core")
    ]
    for name in names:
        with problems.gathered():
            if name == "all":
                sources += bundled
            else:
                sources.append(name if isinstance(name, Arena) else find_arena(name))
    arenas: dict[object, Arena] = {}
    for source in sources:
        with problems.gathered():
            if isinstance(source, Arena):
                arenas[id(source)] = source
            elif source.resolve() not in arenas:
                arenas[source.resolve()] = load_arena(source)
    return sorted(arenas.values(), key=lambda arena: "all" in names and not arena.core)


def _entries(
    options: RunOptions,
    arenas: list[Arena],
    wires: tuple[str, ...],
    passed: tuple[str, ...],
    problems: Problems,
    say: Callable[[str], None],
) -> list[Entry]:
    names, entries = comma_list(options.frameworks), []
    recorded = [arena for arena in arenas if arena.app]
    only_recorded = bool(recorded) and len(recorded) == len(arenas)
    by_default = not names and options.agent is None and not only_recorded
    if only_recorded and (names or options.agent is not None):
        cure = "leave out -f and --agent, or give another command as --app"
        problems.append(f"{recorded[0].name} replays a recorded application; {cure}")
    names = ["all"] if by_default else names
    for name in (each for n in names for each in (bundled_frameworks() if n == "all" else [n])):
        with problems.gathered():
            if (entry := _entry(name, say)) not in entries:  # `latest` may be the locked one.
                entries.append(entry)
    if "all" in names:
        entries.sort(key=lambda entry: not entry.manifest.control)
    if by_default and (large := [entry.name for entry in entries if entry.manifest.large]):
        say(f"Leaving out the large installs: {', '.join(large)}. Add them with -f all.")
        entries = [entry for entry in entries if not entry.manifest.large]
    for entry in [each for each in entries if by_default and each.manifest.node]:
        if reason := node_program.lack(entry.manifest.node):
            say(f"Leaving out {entry.name}: {reason}.")
            entries.remove(entry)
    with problems.gathered():
        if options.agent is not None:
            entries.append(agent_entry(options.agent, wires, options.stream, passed))
        if recorded:
            entries.append(_app_entry(recorded, options, passed))
        elif options.app is not None and not problems:
            raise UsageError("--app: no arena here is a recording; make one with `arena record`")
        if options.expected:
            known = load_expectations(Path(options.expected))
            entries = [
                replace(e, framework=replace(e.framework, expectations=known)) for e in entries
            ]
    return entries


def _app_entry(arenas: list[Arena], options: RunOptions, passed: tuple[str, ...]) -> Entry:
    from arena.subjects.app.installation import Installation  # Its imports would slow other runs.

    if options.mode == "live":
        raise UsageError(
            f"{arenas[0].name} is replayed against its recording; leave out --mode live"
        )
    if options.app is not None and (problem := command_problem(options.app)):
        raise UsageError(f"--app: {problem}")
    found = {}
    for arena, app in ((each, each.app) for each in arenas if each.app):
        chosen = replace(app, command=options.app or app.command)
        found[arena.name] = Installation(chosen, arena.folder / app.folder)
    return app_entry(found, passed)


def _entry(given: str, say: Callable[[str], None]) -> Entry:
    name, version = split_version(given)
    framework = load_framework(find_framework(name))
    if version is None:
        return locked_entry(framework)
    from arena.subjects.releases import release_entry  # Its imports would slow every other run.

    return release_entry(framework, version, say)


def _item_patterns(given: Sequence[str], arenas: list[Arena]) -> tuple[str, ...]:
    ids = {item.id for arena in arenas for item in arena.items}
    patterns = [part for each in given for part in ([each] if each in ids else each.split(","))]
    for pattern in patterns:
        if pattern not in ids and not any(fnmatchcase(each, pattern) for each in ids):
            raise UsageError(
                f"--item: no item {pattern!r} in these arenas; {suggest(pattern, ids)}"
            )
    return tuple(patterns)
