"""`arena refresh`."""

import argparse
import difflib
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from arena.cli import HARNESS_ERROR, NOTHING_JUDGED
from arena.cli.inner_runs import add_run_options, plan_for
from arena.cli.progress import Progress
from arena.cli.run_command import run_quietly
from arena.cli.selection import split_version
from arena.compare.differences import changed_pins, compare
from arena.compare.revision import UNCONFIRMED, Written, revise
from arena.compare.snapshot import open_snapshot, snapshot_of
from arena.errors import HarnessError, UsageError
from arena.load.files import read_json
from arena.outputs import Kind, check_file, replace_file
from arena.report.differences import pins_text, terminal_difference
from arena.report.text import shortened, visible
from arena.run.folder import RunFolder, TrialRecord, check_unused
from arena.scenario.needs import PROFILES
from arena.subjects.entry import LOCK, Entry, locked_entry, pinned_version
from arena.subjects.frameworks import find_framework, load_framework
from arena.subjects.index import LATEST, find_release
from arena.subjects.locking import LEFT_OUT, feature_lock, fresh_lock, is_bounded
from arena.subjects.pins import lock_of, pins_in
from arena.subjects.releases import package_of, release_entry, with_feature_locks

EXPECTED = "expected.json"
_LOCK_LINE = re.compile(rf"\s*|{re.escape(LEFT_OUT)}.*|\w[\w.\[\],-]*(==| @ )\S+( ?;[^#]*)?")
_LOCK = Kind(
    "a lock of pins alone, as `refresh` writes",
    lambda text: all(map(_LOCK_LINE.fullmatch, text.decode(errors="replace").splitlines())),
    "use --keep-lock",
)
_EXPECTED = Kind("a list of known verdicts", lambda text: b'"format"' in text, "use --lock-only")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("framework", metavar="NAME[@VERSION]|DIR", help="default version: latest")
    parser.add_argument(
        "--from",
        dest="runs",
        action="append",
        metavar="RUN",
        help="take the lock and verdicts of this run, and run nothing; may be repeated",
    )
    parser.add_argument(
        "--against", metavar="RUN|SNAPSHOT", help="compare with this, and do not run the old lock"
    )
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--keep-lock", action="store_true", help=f"change only {EXPECTED}")
    only.add_argument("--lock-only", action="store_true", help="change only the lock; run nothing")
    add_run_options(parser, arenas="default: all", profiles="default: both")


def main(options: argparse.Namespace) -> int:
    name, version = split_version(options.framework)
    old = locked_entry(load_framework(find_framework(name)), relocking=not options.keep_lock)
    for file in () if options.keep_lock else (LOCK, *old.feature_locks):
        check_file(old.framework.folder / file, _LOCK)
    if not options.lock_only:
        check_file(old.framework.own_folder / EXPECTED, _EXPECTED)
    if options.keep_lock and version is not None:
        raise UsageError(f"--keep-lock stays on the locked version; leave out @{version}")
    before = open_snapshot(options.against) if options.against else None
    if options.lock_only and not options.runs:
        _write_lock(old, _relocked(old, version))
        return 0
    if options.runs:
        folders = [RunFolder.open(each) for each in options.runs]
        for folder in folders:
            folder.check_finished()
        new = _entry_in(folders, old, old.version if options.keep_lock else version)
        new = old if options.keep_lock else new
    else:
        options.profile = options.profile or list(PROFILES)
        plan = plan_for(old.framework, options, Progress().say)
        new, folders = old if options.keep_lock else _relocked(old, version), []
    if options.lock_only:
        _write_lock(old, new)
        return 0
    if not folders:
        out = options.out
        with_old = before is None and new is not old and (old.framework.folder / LOCK).exists()
        if out and with_old:
            check_unused(out / "before")
        folders = [run_quietly(replace(plan, entries=(new,)), out and out / "after", options.jobs)]
        if with_old:
            before = snapshot_of(run_quietly(plan, out and out / "before", options.jobs))
        print(f"The run is in {visible(folders[0].path)}")
    lines = [line for folder in folders for line in _trials_of(folder, new)]
    if before:
        for folder in folders:
            after = snapshot_of(folder)
            sides = {who: s for who, s in after.sides.items() if who == (new.name, new.version)}
            print(terminal_difference(compare(before, replace(after, sides=sides))), end="\n\n")
    return _write(old, new, lines, folders)


def _write(old: Entry, new: Entry, lines: list[TrialRecord], folders: list[RunFolder]) -> int:
    errors = Counter(line["reason"] for line in lines if line["verdict"] == "error")
    for reason, count in errors.most_common(10):
        print(f"error in {count} trials: {shortened(reason, 700)}")
    if errors and new is not old:
        print("Nothing was written. Mend the adapter, or take the lock alone with --lock-only.")
        return HARNESS_ERROR
    judged = any(line["verdict"] in ("pass", "fail") for line in lines)
    if not judged and new is not old:
        print("No trial was judged, so nothing was written. Choose items that it supports.")
        return NOTHING_JUDGED
    _write_lock(old, new)
    _write_expected(old.framework.own_folder / EXPECTED, lines, folders)
    return HARNESS_ERROR if errors else 0


def _relocked(old: Entry, version: str | None) -> Entry:
    framework, manifest = old.framework, old.manifest
    if version not in (None, LATEST):
        new = release_entry(framework, str(version), Progress().say)
        if new.problem:
            raise HarnessError(new.problem)
        new = with_feature_locks(new, manifest.feature_locks(), Progress().say)
        return _with_lock(old, new.version, new.lock, new.feature_locks)
    if manifest.package is None and version is None:
        return (
            _with_lock(old, old.version, fresh_lock(manifest, None)) if manifest.requires else old
        )
    package = package_of(framework)
    latest = None if is_bounded(manifest) else find_release(package, LATEST).version
    lock = fresh_lock(manifest, latest)
    return _with_lock(old, pinned_version(lock, package) or old.version, lock)


def _entry_in(folders: list[RunFolder], old: Entry, version: str | None) -> Entry:
    found = set()
    others: dict[str, str] = {}
    for folder in folders:
        if folder.info["mode"] != "mock":
            raise UsageError(
                f"{folder.path}: a live run cannot say what to expect; give a mock run"
            )
        named = [each for each in folder.info["frameworks"] if each["name"] == old.name]
        if not (held := [each for each in named if version in (None, each["version"])]):
            wanted = f"{old.name} {version or ''}".strip()
            raise UsageError(f"{folder.path}: holds no trial of {wanted}; name a run that does")
        found |= {(each["version"], tuple(each["lock"])) for each in held}
        for each in held:
            others |= {name: lock_of(pins) for name, pins in each.get("feature_locks", {}).items()}
    if len(found) > 1:
        versions = ", ".join(sorted(each[0] for each in found))
        raise UsageError(
            f"these runs hold several locks of {old.name} ({versions}); "
            f"choose with {old.name}@VERSION, or give runs of one lock"
        )
    ((version, pins),) = found
    if list(pins) == pins_in(old.lock) == list(old.manifest.requires):  # It ran with no lock.
        return old
    if not pins or not all("==" in pin for pin in pins):
        raise UsageError(f"{folders[0].path}: {old.name} had no lock in this run; run it again")
    return _with_lock(old, version, lock_of(pins), others)


def _with_lock(old: Entry, version: str, lock: str, known: dict[str, str] | None = None) -> Entry:
    """`old` itself, where its files hold these pins. Feature locks not `known` follow `lock`."""
    others = {
        name: (known or {}).get(name) or feature_lock(old.manifest, name, version, lock)
        for name in old.manifest.feature_locks()
    }
    new = Entry(old.framework, version, lock, untried=True, feature_locks=others)
    same = all(
        pins_in(new.lock_text(name)) == pins_in(old.lock_text(name)) for name in (None, *others)
    )
    return old if same and (old.framework.folder / LOCK).exists() else new


def _trials_of(folder: RunFolder, entry: Entry) -> list[TrialRecord]:
    who = (entry.name, entry.version)
    return [line for line in folder.trials() if (line["framework"], line["version"]) == who]


def _write_lock(old: Entry, new: Entry) -> None:
    for name in (None, *new.feature_locks):
        path = old.framework.folder / (name or LOCK)
        before, after = (
            pins_in(old.lock_text(name)) if path.exists() else [],
            pins_in(new.lock_text(name)),
        )
        if new is old or (path.exists() and before == after):
            print(f"{name or LOCK}: no change")
            continue
        replace_file(path, new.lock_text(name), _LOCK)
        changes = pins_text(changed_pins(before, after)) or "the same versions, under other markers"
        print(visible(f"Wrote {path}: {changes}"))


def _write_expected(path: Path, lines: list[TrialRecord], folders: list[RunFolder]) -> None:
    entries = read_json(path).get("expectations", []) if path.exists() else []
    revision = revise(entries, lines, _whole_arenas(folders))
    if revision.entries == entries:
        print(f"{EXPECTED}: no change")
    else:
        before, after = _text(entries), _text(revision.entries)
        replace_file(path, after, _EXPECTED)
        print(f"Wrote {visible(path)}:")
        diff = difflib.unified_diff(before.split("\n"), after.split("\n"), lineterm="")
        print("\n".join(map(visible, list(diff)[2:])))
    for note in revision.notes:
        print(visible(note))
    if count := sum(each["reason"].startswith(UNCONFIRMED) for each in revision.entries):
        print(f"Unconfirmed entries: {count}. Read each with `arena show`, and write its cause.")


def _whole_arenas(folders: list[RunFolder]) -> dict[str, set[str]]:
    whole: dict[str, set[str]] = {}
    for folder in folders:
        plan = folder.info["plan"]
        if not (plan["items"] or plan["tags"] or plan["shard"][1] > 1):
            for arena, item in folder.items:
                whole.setdefault(arena, set()).add(item)
    return whole


def _text(entries: list[Written]) -> str:
    return json.dumps({"format": 1, "expectations": entries}, indent=2, ensure_ascii=False) + "\n"
