"""Making a lock: for a release as it was in its day, or for today."""

import re
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from arena.subjects.index import Release
from arena.subjects.manifest import Manifest
from arena.subjects.node import npm
from arena.subjects.node.lock import package_name
from arena.subjects.pins import canonical, lock_of, pinned_versions, pins_in
from arena.subjects.uv import CommandFailed, pip_compile
from arena.subjects.versions import rank

GRACE = timedelta(days=1)
"""Packages that are released together reach the index one after another."""
LEFT_OUT = "# Left out, since it cannot be had with this release: "
_OLDEST_PYTHON = "3.11"
_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(?:\[(.*?)\])?")
_UNSOLVABLE = ("No solution found", "Failed to build", "ETARGET", "ENOVERSIONS", "ERESOLVE")


def cutoff(release: Release) -> datetime | None:
    return release.published and release.published + GRACE


def dated_lock(manifest: Manifest, release: Release) -> str:
    """With as many of the manifest's extras and other packages as that release could have."""
    bare, extras, others = _split(manifest, release.version)
    resolve = partial(_compile, manifest=manifest, before=cutoff(release))
    if lock := _if_solvable(resolve, [bare, *extras, *others]):
        return lock
    kept, notes, lock = [bare], "", resolve([bare])
    for requirement in (*extras, *others):
        if larger := _if_solvable(resolve, [*kept, requirement]):
            lock, kept = larger, [*kept, requirement]
        else:
            notes += f"{LEFT_OUT}{requirement}\n"
    return notes + lock


def fresh_lock(manifest: Manifest, version: str | None) -> str:
    """With today's dependencies. Unpinned, a conflict would silently pick an old release."""
    return _compile([*manifest.requires, *_pin(manifest, version)], manifest, None)


def is_bounded(manifest: Manifest) -> bool:
    """Whether `requires` limits the version of the package itself."""
    if manifest.node:
        return any(each.startswith(f"{manifest.package}@") for each in manifest.requires)
    return any(
        canonical(match[1]) == canonical(manifest.package or "")
        and match.string[match.end() :].lstrip().startswith(tuple("<=~!"))
        for match in filter(None, map(_REQUIREMENT.match, manifest.requires))
    )


def feature_lock(manifest: Manifest, name: str, version: str, main: str) -> str:
    """It keeps the versions of the main lock where it can."""
    pin = _pin(manifest, version) if manifest.package else []
    if manifest.node:
        held = pinned_versions(pins_in(main))
        kept = [f"{n}@{held[n]}" for n in map(package_name, manifest.requires) if n in held]
        return _compile([*manifest.feature_locks()[name], *kept, *pin], manifest, None)
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder) / name.replace("/", "-")
        earlier.write_text(main, encoding="utf-8")  # uv prefers what its output file holds.
        return _compile([*manifest.feature_locks()[name], *pin], manifest, None, "-o", str(earlier))


def _pin(manifest: Manifest, version: str | None) -> list[str]:
    return [f"{manifest.package}{'@' if manifest.node else '=='}{version}"] if version else []


def _split(manifest: Manifest, version: str) -> tuple[str, list[str], list[str]]:
    """The package alone, the package with each extra, and the other requirements."""
    package, others = manifest.package or "", []
    if manifest.node:
        others = [each for each in manifest.requires if package_name(each) != package]
        return f"{package}@{version}", [], others
    extras: list[str] = []
    for requirement in manifest.requires:
        match = _REQUIREMENT.match(requirement)
        if match and canonical(match[1]) == canonical(package):
            extras += filter(None, map(str.strip, (match[2] or "").split(",")))
        else:
            others.append(requirement)
    return f"{package}=={version}", [f"{package}[{e}]=={version}" for e in extras], others


def _if_solvable(resolve: Callable[[Sequence[str]], str], wanted: Sequence[str]) -> str | None:
    """A failure of the network is raised, or it would be cached as a smaller lock."""
    try:
        return resolve(wanted)
    except CommandFailed as error:
        if any(sign in error.output for sign in _UNSOLVABLE):
            return None
        raise


def _compile(
    requirements: Sequence[str], manifest: Manifest, before: datetime | None, *more: str
) -> str:
    if manifest.node:
        last_word = {package_name(each): each for each in requirements}
        return npm.resolve(list(last_word.values()), manifest.node, before)
    python = min(manifest.python, key=rank, default=_OLDEST_PYTHON)
    options = ["--universal", "--python-version", python, "--no-annotate"]
    if before:
        options += ["--exclude-newer", f"{before.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"]
    lines = pip_compile(*options, *more, given="\n".join(requirements)).splitlines()
    # A user's settings may have uv write the index's address, which can hold a password.
    return lock_of(line for line in lines if line and not line.startswith(("-", "#")))
