"""Renewing a framework's locks and expected.json."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.compare.differences import changed_pins, compare
from arena.compare.revision import UNCONFIRMED, Written, revise
from arena.compare.snapshot import open_snapshot, snapshot_of
from arena.errors import HARNESS_ERROR, NOTHING_JUDGED, HarnessError, UsageError
from arena.load.files import read_json
from arena.outputs import Kind, check_file, replace_file
from arena.report.differences import pins_text, terminal_difference
from arena.report.text import counted, shortened, visible
from arena.run.execution import Progress, run_plan
from arena.run.folder import RunFolder, TrialRecord, check_unused
from arena.run.plan import Plan
from arena.subjects.entry import Entry, locked_entry, pinned_version
from arena.subjects.frameworks import find_framework, load_framework, split_version
from arena.subjects.index import LATEST, find_release
from arena.subjects.locking import LEFT_OUT, feature_lock, fresh_lock, is_bounded
from arena.subjects.manifest import Framework
from arena.subjects.pins import lock_of, pins_in
from arena.subjects.releases import package_of, release_entry, with_feature_locks

EXPECTED = "expected.json"
_SAME_VERSIONS = "the same versions, under other markers"
_LOCK_LINE = re.compile(rf"\s*|{re.escape(LEFT_OUT)}.*|[\w@][\w.\[\],@/>-]*(==| @ )\S+( ?;[^#]*)?")
_LOCK = Kind(
    "a lock of pins alone, as `refresh` writes",
    lambda text: all(map(_LOCK_LINE.fullmatch, text.decode(errors="replace").splitlines())),
    "use --keep-lock",
)
_EXPECTED = Kind("a list of known verdicts", lambda text: b'"format"' in text, "use --lock-only")


@dataclass(frozen=True, slots=True)
class Refresh:
    plan_for: Callable[[Framework], Plan]
    out: Path | None
    jobs: int | None
    progress: Progress
    tell: Callable[[str], None]
    """Is given each result, fit for a terminal."""
    keep_lock: bool = False
    lock_only: bool = False

    def renew(self, framework: str, runs: Sequence[str], against: str | None) -> int:
        """From these runs, or else from new ones. Returns the exit status."""
        name, version = split_version(framework)
        old = locked_entry(load_framework(find_framework(name)), relocking=not self.keep_lock)
        self._check(old, version)
        before = open_snapshot(against) if against else None
        folders = [RunFolder.open(each) for each in runs]
        plan = None if runs or self.lock_only else self.plan_for(old.framework)
        if runs:
            new = _entry_in(folders, old, old.version if self.keep_lock else version)
            new = old if self.keep_lock else new
        else:
            new = old if self.keep_lock else _relocked(old, version, self.progress.say)
        if self.lock_only:
            self._write_locks(old, new)
            return 0
        if plan:
            with_old = before is None and new is not old and old.framework.lock_path.exists()
            if self.out and with_old:
                check_unused(self.out / "before")
            folders = [self._run(replace(plan, entries=(new,)), "after")]
            if with_old:
                before = snapshot_of(self._run(plan, "before"))
            self.tell(f"The run is in {visible(folders[0].path)}")
        if before:
            for after in map(snapshot_of, folders):
                sides = {w: s for w, s in after.sides.items() if w == (new.name, new.version)}
                self.tell(terminal_difference(compare(before, replace(after, sides=sides))) + "\n")
        return self._write(old, new, folders)

    def _check(self, old: Entry, version: str | None) -> None:
        for file in () if self.keep_lock else (old.manifest.lock_name, *old.feature_locks):
            check_file(old.framework.folder / file, _LOCK)
        if not self.lock_only:
            check_file(old.framework.own_folder / EXPECTED, _EXPECTED)
        if self.keep_lock and version is not None:
            raise UsageError(f"--keep-lock stays on the locked version; leave out @{version}")

    def _run(self, plan: Plan, name: str) -> RunFolder:
        return run_plan(plan, self.out and self.out / name, self.jobs, self.progress)

    def _write(self, old: Entry, new: Entry, folders: list[RunFolder]) -> int:
        who = (new.name, new.version)
        lines = [t for f in folders for t in f.trials() if (t["framework"], t["version"]) == who]
        errors = Counter(line["reason"] for line in lines if line["verdict"] == "error")
        for reason, count in errors.most_common(10):
            self.tell(f"error in {counted(count, 'trial')}: {shortened(reason, 700)}")
        if errors and new is not old:
            cure = "Mend the adapter, or take the lock alone with --lock-only."
            self.tell(f"Nothing was written. {cure}")
            return HARNESS_ERROR
        if new is not old and not any(line["verdict"] in ("pass", "fail") for line in lines):
            self.tell("No trial was judged, so nothing was written. Choose items that it supports.")
            return NOTHING_JUDGED
        self._write_locks(old, new)
        self._write_expected(old.framework, lines, folders)
        return HARNESS_ERROR if errors else 0

    def _write_locks(self, old: Entry, new: Entry) -> None:
        for name in (None, *new.feature_locks):
            path = old.framework.folder / (name or old.manifest.lock_name)
            before = pins_in(old.lock_text(name)) if path.exists() else []
            after = pins_in(new.lock_text(name))
            if new is old or (path.exists() and before == after):
                self.tell(f"{name or path.name}: no change")
                continue
            replace_file(path, new.lock_text(name), _LOCK)
            changes = pins_text(changed_pins(before, after)) or _SAME_VERSIONS
            self.tell(visible(f"Wrote {path}: {changes}"))

    def _write_expected(
        self, framework: Framework, lines: list[TrialRecord], folders: list[RunFolder]
    ) -> None:
        path = framework.own_folder / EXPECTED
        fixed = {key for folder in folders for key, item in folder.items.items() if item.wire}
        entries = read_json(path).get("expectations", []) if path.exists() else []
        revision = revise(entries, lines, _whole_arenas(folders), framework.manifest.wires, fixed)
        if revision.entries == entries:
            self.tell(f"{EXPECTED}: no change")
        else:
            before, after = _text(entries), _text(revision.entries)
            replace_file(path, after, _EXPECTED)
            self.tell(f"Wrote {visible(path)}:")
            diff = difflib.unified_diff(before.split("\n"), after.split("\n"), lineterm="")
            self.tell("\n".join(map(visible, list(diff)[2:])))
        for note in revision.notes:
            self.tell(visible(note))
        if count := sum(each["reason"].startswith(UNCONFIRMED) for each in revision.entries):
            cure = "Read each with `arena show`, and write its cause."
            self.tell(f"Unconfirmed entries: {count}. {cure}")


def _relocked(old: Entry, version: str | None, say: Callable[[str], None]) -> Entry:
    framework, manifest = old.framework, old.manifest
    if version not in (None, LATEST):
        new = release_entry(framework, str(version), say)
        if new.problem:
            raise HarnessError(new.problem)
        new = with_feature_locks(new, manifest.feature_locks(), say)
        return _with_lock(old, new.version, new.lock, new.feature_locks)
    if manifest.package is None and version is None:
        return (
            _with_lock(old, old.version, fresh_lock(manifest, None)) if manifest.requires else old
        )
    package = package_of(framework)
    latest = None if is_bounded(manifest) else find_release(manifest, LATEST).version
    lock = fresh_lock(manifest, latest)
    return _with_lock(old, pinned_version(lock, package) or old.version, lock)


def _entry_in(folders: list[RunFolder], old: Entry, version: str | None) -> Entry:
    found = set()
    others: dict[str, str] = {}
    for folder in folders:
        folder.check_finished()
        if folder.info["mode"] != "mock":
            raise UsageError(
                f"{folder.path}: a live run cannot say what to expect; give a mock run"
            )
        if "upgrade_from" in folder.info["plan"]:
            cure = "give a run made without --upgrade-from"
            raise UsageError(f"{folder.path}: its trials ran on two releases; {cure}")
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
    return old if same and old.framework.lock_path.exists() else new


def _whole_arenas(folders: list[RunFolder]) -> dict[str, set[str]]:
    whole: dict[str, set[str]] = {}
    for folder in folders:
        plan = folder.info["plan"]
        if not (plan["items"] or plan["tags"] or plan["shard"][1] > 1 or "like" in plan):
            for arena, item in folder.items:
                whole.setdefault(arena, set()).add(item)
    return whole


def _text(entries: list[Written]) -> str:
    return json.dumps({"format": 1, "expectations": entries}, indent=2, ensure_ascii=False) + "\n"
