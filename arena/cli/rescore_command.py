"""`arena rescore`."""

import argparse
import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena import __version__
from arena.cli.options import comma_list
from arena.cli.verdicts import conclude
from arena.errors import UsageError, suggest
from arena.history.record import History
from arena.judge.verdict import judge
from arena.load.arenas import find_arena, load_arena
from arena.report.text import shortened, visible
from arena.run.expectations import mark_expected
from arena.run.folder import RunFolder, TrialRecord, TrialWriter
from arena.run.identity import expectations_digest, judge_digest
from arena.run.trial import fit_to_store
from arena.scenario.items import Arena, Item
from arena.subjects.frameworks import bundled_frameworks, load_expectations, load_framework
from arena.subjects.manifest import Expectation

_MOST_LISTED = 40
Items = dict[tuple[str, str], Item]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest")
    parser.add_argument(
        "-a",
        "--arena",
        action="append",
        metavar="NAME|DIR",
        help="judge by this arena's present checks; default: by those stored with the run",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")
    parser.add_argument("--expected", type=Path, metavar="FILE", help="as for `run`")
    parser.add_argument("--strict", action="store_true", help="as for `run`")


def main(options: argparse.Namespace) -> int:
    original = RunFolder.open(options.run)
    original.check_finished()
    arenas = [load_arena(find_arena(name)) for name in comma_list(options.arena)]
    items = _with_present_checks(original.items, arenas)
    given = load_expectations(options.expected) if options.expected else None
    known = _expectations(original, given)
    info = copy.deepcopy(original.info)
    info["rescored"] = {"arena_version": __version__, "checks": {a.name: a.digest for a in arenas}}
    info["judge"] = judge_digest()
    for described in (each for each in info["frameworks"] if each["name"] in known):
        digest = expectations_digest(known[described["name"]])
        described["identity"] = described.get("identity", {}) | {"expectations": digest}
    for described in info["arenas"]:
        # No trial of the arena as it was, or as it is, may be added to these.
        if digest := info["rescored"]["checks"].get(described["name"]):
            described["hash"] += "" if digest == described["hash"] else f"+{digest}"
    folder = RunFolder.create(options.out, info, ((a, item) for (a, _), item in items.items()))
    writer, changes = TrialWriter(folder), []
    try:
        for before in original.trials():
            line, history = _judged_again(original, before, items[before["arena"], before["item"]])
            if line["framework"] in known:
                mark_expected(line, history, known[line["framework"]])
            if line["verdict"] != before["verdict"]:
                changes.append(_change(before, line))
                line["verdict_before"] = before["verdict"]
            writer.add(line, history)
    finally:
        writer.close()
    status = conclude(folder, options.strict)
    print(f"\nVerdicts that changed: {len(changes)}. {visible(original.path)} is as it was.")
    for change in changes[:_MOST_LISTED]:
        print(change)
    return status


def _expectations(
    run: RunFolder, given: Sequence[Expectation] | None
) -> dict[str, Sequence[Expectation]]:
    """By framework. The trials of any other keep what was expected of them when they ran."""
    names = {each["name"] for each in run.info["frameworks"]}
    if given is not None:
        return dict.fromkeys(names, given)
    if run.info["mode"] == "live":  # A framework's own are about the scripted model.
        return {}
    bundled = {name: path for name, path in bundled_frameworks().items() if name in names}
    return {name: load_framework(path).expectations for name, path in bundled.items()}


def _judged_again(run: RunFolder, line: TrialRecord, item: Item) -> tuple[TrialRecord, History]:
    history = run.stored_history(line)
    if line.get("judged_unmasked"):
        print(visible(f"{line['arena']}/{item.id} keeps its verdict: a masked value decided it."))
        return dict(line), history
    return fit_to_store(line, item, judge(item, history), history, run.redaction(line))


def _with_present_checks(stored: Items, arenas: Sequence[Arena]) -> Items:
    items, ran = dict(stored), {name for name, _ in stored}
    for arena in arenas:
        if arena.name not in ran:
            raise UsageError(f"the run has no arena {arena.name!r}; {suggest(arena.name, ran)}")
        present = {(arena.name, item.id): item for item in arena.items}
        for key in (key for key in stored if key[0] == arena.name):
            old, new = stored[key], present.get(key)
            if new is not None and _task(new) == _task(old):
                items[key] = replace(old, checks=new.checks, accept=new.accept)
            else:
                why = "is gone" if new is None else "has changed beyond its checks; run it again"
                print(visible(f"{arena.name}/{old.id} keeps its stored checks: it {why}."))
    return items


def _task(item: Item) -> Item:
    """What the framework was put through. A history says nothing of any other task."""
    return replace(item, checks=(), accept=(), description="", source="", tags=())


def _change(before: TrialRecord, after: TrialRecord) -> str:
    who = " ".join(str(after[key]) for key in ("framework", "arena", "item", "profile", "wire"))
    reason = after["reason"] and f": {after['reason']}"
    return shortened(f"  {who}: {before['verdict']} -> {after['verdict']}{reason}", 300)
