"""A stored run, judged again into a new folder."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from arena import __version__
from arena.errors import UsageError, suggest
from arena.history.record import History
from arena.judge.verdict import judge
from arena.run.expectations import mark_expected
from arena.run.folder import RunFolder, TrialRecord
from arena.run.identity import expectations_digest, judge_digest
from arena.run.trial import fit_to_store
from arena.scenario.items import Arena, Item
from arena.subjects.frameworks import bundled_frameworks, load_expectations, load_framework
from arena.subjects.manifest import Expectation

Items = dict[tuple[str, str], Item]


def rescore(
    original: RunFolder,
    arenas: Sequence[Arena],
    expected: Path | None,
    out: Path | None,
    say: Callable[[str], None],
) -> tuple[RunFolder, list[TrialRecord]]:
    """By the present checks of `arenas`. With the trials whose verdict changed."""
    original.check_finished()
    items = _with_present_checks(original.items, arenas, say)
    known = _expectations(original, load_expectations(expected) if expected else None)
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
    changed = []

    def judged_again(before: TrialRecord) -> tuple[TrialRecord, History]:
        item, history = items[before["arena"], before["item"]], original.stored_history(before)
        if before.get("judged_unmasked"):
            say(f"{before['arena']}/{item.id} keeps its verdict: a masked value decided it.")
            line = dict(before)
        else:
            masks = original.redaction(before)
            line, history = fit_to_store(before, item, judge(item, history), history, masks)
        if line["framework"] in known:
            mark_expected(line, history, known[line["framework"]])
        if line["verdict"] != before["verdict"]:
            line["verdict_before"] = before["verdict"]
            changed.append(line)
        return line, history

    return RunFolder.create(out, info, items, map(judged_again, original.trials())), changed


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


def _with_present_checks(
    stored: Items, arenas: Sequence[Arena], say: Callable[[str], None]
) -> Items:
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
                say(f"{arena.name}/{old.id} keeps its stored checks: it {why}.")
    return items


def _task(item: Item) -> Item:
    """What the framework was put through. A history says nothing of any other task."""
    return replace(item, checks=(), accept=(), description="", source="", tags=())
