"""Digests of what a verdict turns on, so that results of different things are never mixed."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arena import paths, records
from arena.subjects.agent_program import named_files
from arena.subjects.credentials import MaskedCommand
from arena.subjects.entry import Entry
from arena.subjects.frameworks import MANIFEST
from arena.subjects.manifest import Expectation

_SOURCES = (".py", ".js", ".mjs", ".ts", ".sh")
_NOT_SOURCE = {"pyvenv.cfg", "run.json", "index.html"}
"""What marks a folder as an environment, a run or a report."""
_IMPORT = re.compile(rb"\b(?:from|import) frameworks\.([\w.]+)(?: import (\([^)]*|.*))?")


def entry_identity(entry: Entry) -> dict[str, Any]:
    identity = {"expectations": expectations_digest(entry.framework.expectations)}
    if entry.applications:
        return identity | {
            "source": _digest(_application_files(entry)),
            "env": sorted(entry.passed),
        }
    if not entry.command:
        return identity | {"adapter": _digest(_adapter_files(entry))}
    command = MaskedCommand(entry.command_line)
    files = {label: _digest([("", path)]) for label, path in named_files(command)}
    return identity | {"values": values_check(command), "env": sorted(entry.passed), "files": files}


def expectations_digest(known: Sequence[Expectation]) -> str:
    return hashlib.sha256(records.dumps(known).encode()).hexdigest()[:16]


def judge_digest() -> str:
    patterns = ("judge/**/*.py", "features/*/checks.py", "features/*/keys.py")
    files = (path for pattern in patterns for path in paths.PACKAGE.glob(pattern))
    return _digest((path.relative_to(paths.PACKAGE).as_posix(), path) for path in files)


def values_check(command: MaskedCommand) -> str:
    """Slow to compute, and so short that countless values share it: it shows a change, and
    singles out no password. Shards on different machines must agree, so the salt is not random."""
    if not command.values:
        return ""
    values, salt = (json.dumps(each).encode() for each in (command.values, command.text))
    return hashlib.pbkdf2_hmac("sha256", values, salt, 200_000)[:2].hex()


def _adapter_files(entry: Entry) -> list[tuple[str, Path]]:
    folder = entry.framework.folder
    # They are compared pin by pin.
    locks = {entry.manifest.lock_name, *entry.manifest.feature_locks()}
    own = [*_sources(folder), *(f for f in folder.glob("*requirements*") if f.name not in locks)]
    files = {path: path.relative_to(folder).as_posix() for path in (folder / MANIFEST, *own)}
    if variant := entry.framework.variant_folder:
        files[variant / MANIFEST] = f"../variant/{MANIFEST}"
    unread = list(files)
    while unread:
        for path in _imported(unread.pop()):
            if path not in files and path.is_file():
                files[path] = f"../{path.relative_to(paths.FRAMEWORKS).as_posix()}"
                unread.append(path)
    return [(label, path) for path, label in files.items()]


def _application_files(entry: Entry) -> Iterator[tuple[str, Path]]:
    for name, each in entry.applications.items():
        yield from ((f"{name}/{f}", each.folder / f) for f in each.files if f.endswith(_SOURCES))


def _sources(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if Path(parent) != folder and _NOT_SOURCE.intersection(names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in names if name.endswith(_SOURCES))


def _imported(source: Path) -> Iterator[Path]:
    """Where the bundled modules that it imports would be. An imported name may be a module too."""
    for module, names in _IMPORT.findall(_content(source)):
        place = paths.FRAMEWORKS.joinpath(*module.decode().split("."))
        yield place.with_suffix(".py")
        yield from (place / f"{name.decode()}.py" for name in re.findall(rb"\w+", names))


def _digest(files: Iterable[tuple[str, Path]]) -> str:
    digest = hashlib.sha256()
    for label, path in sorted(files):
        digest.update(os.fsencode(label) + hashlib.sha256(_content(path)).digest())
    return digest.hexdigest()[:16]


def _content(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        return path.read_bytes().replace(b"\r\n", b"\n")
    return b""
