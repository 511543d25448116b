"""The entry for NAME@VERSION."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from arena import outputs, paths
from arena.errors import UsageError
from arena.subjects.entry import Entry, locked_entry
from arena.subjects.index import LATEST, Release, find_release, sources
from arena.subjects.locking import LEFT_OUT, cutoff, dated_lock
from arena.subjects.manifest import Framework
from arena.subjects.uv import CommandFailed
from arena.subjects.versions import is_version, same_version


def package_of(framework: Framework) -> str:
    if framework.manifest.package is None:
        raise UsageError(
            f"{framework.name} has no releases, since its framework.toml names no `package`; "
            "ask for it without a version"
        )
    return framework.manifest.package


def release_entry(framework: Framework, wanted: str, say: Callable[[str], None]) -> Entry:
    """The index is not asked about a version that is locked, or that has been run before."""
    package, locked = package_of(framework), locked_entry(framework)
    version = find_release(framework.manifest, LATEST).version if wanted == LATEST else wanted
    if same_version(version, locked.version) and framework.lock_path.exists():
        return locked
    if not (is_version(version) and _cached(framework, version).exists()):
        version = find_release(framework.manifest, version).version
    try:
        lock = _lock(framework, version, say)
    except CommandFailed as error:
        problem = f"{package} {version} could not be installed: {error}"
        return Entry(framework, version, untried=True, problem=problem)
    for note in lock.splitlines():
        if note.startswith(LEFT_OUT):
            say(f"{framework.name} {version} runs without {note.removeprefix(LEFT_OUT)}")
    return Entry(framework, version, lock, untried=True, compiled=False)


def with_feature_locks(entry: Entry, names: Iterable[str], say: Callable[[str], None]) -> Entry:
    """A release's entry starts with none, since most runs need none. They share its date."""
    locks = dict(entry.feature_locks)
    for name in () if entry.problem else sorted(set(names) - locks.keys()):
        manifest = replace(entry.manifest, requires=entry.manifest.feature_locks()[name])
        try:
            extended = replace(entry.framework, manifest=manifest)
            locks[name] = _lock(extended, entry.version, say, f" ({name})")
        except CommandFailed as error:
            say(f"{name} could not be made for {entry.name} {entry.version}: {error}")
    return replace(entry, feature_locks=locks)


def _lock(framework: Framework, version: str, say: Callable[[str], None], part: str = "") -> str:
    path = _cached(framework, version)
    if path.exists():
        return path.read_text(encoding="utf-8")
    release = find_release(framework.manifest, version)
    say(f"locking {framework.name} {version}{part} {_dating(release)}")
    lock = dated_lock(framework.manifest, release)
    before = cutoff(release)
    if before is None or before < datetime.now(UTC):  # Otherwise more may yet be published.
        outputs.write_atomically(path, lock)
    return lock


def _dating(release: Release) -> str:
    if release.published is None:
        return "with today's dependencies, since the index gives no dates"
    return f"as of {release.published:%Y-%m-%d}"


def _cached(framework: Framework, version: str) -> Path:
    manifest = framework.manifest
    inputs = repr((manifest.package, manifest.requires, manifest.python, sources(manifest)))
    digest = hashlib.sha256(inputs.encode()).hexdigest()[:12]
    return paths.cache() / "locks" / f"{framework.name}-{version}-{digest}.txt"
