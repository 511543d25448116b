"""Copies of an application's folder, so that trials start alike and none touches the user's."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from arena.errors import UsageError

MAX_BYTES, MAX_FILES = 512 * 2**20, 50_000
_SHARED_NAMES = {".git", ".hg", "node_modules", ".tox", ".nox"}
_SHARED_MARKS = ({"pyvenv.cfg"}, {"conda-meta"}, {"run.json", "trials.jsonl"})
_CACHES = {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
_AN_ARENA = {"arena.toml", "recording.json"}


@dataclass(frozen=True, slots=True)
class State:
    kind: Literal["file", "folder", "link", "shared"]
    size: int = 0
    changed: int = 0
    """Unlike the time of the last write, a program cannot set this back."""


Survey = dict[str, State]
"""By relative path, with each folder before what it holds."""


def survey(root: Path, shared: Collection[str] | None = None) -> Survey:
    """With `shared`, it is the user's folder: environments and the like are not looked into."""
    found: Survey = {}
    unread, size = [""], 0
    for folder in unread:
        with os.scandir(root / folder) as listing:
            entries = [each for each in listing if each.name not in _CACHES]
        names = {each.name for each in entries}
        if shared is not None and folder and _is_shared(folder, names, shared):
            found[folder] = State("shared")
            continue
        for entry in entries:
            name, status = os.path.join(folder, entry.name), entry.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                found[name] = State("folder")
                unread.append(name)
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                kind: Literal["file", "link"] = "link" if entry.is_symlink() else "file"
                found[name] = State(kind, status.st_size, status.st_ctime_ns)
                size += status.st_size
        if shared is not None and (size > MAX_BYTES or len(found) > MAX_FILES):
            raise UsageError(
                f"{root}: each trial needs a copy of it, and it holds more than {MAX_BYTES >> 20} "
                f"MiB or {MAX_FILES:,} files; start from the application's own folder, or name "
                "large folders that it only reads with --shared (`shared` in arena.toml)"
            )
    return found


def _is_shared(folder: str, names: set[str], shared: Collection[str]) -> bool:
    marked = any(marks <= names for marks in (*_SHARED_MARKS, _AN_ARENA))
    return marked or os.path.basename(folder) in _SHARED_NAMES or Path(folder) in map(Path, shared)


class Snapshot:
    """The folder as it was at one moment. What is shared is a link into `original`."""

    def __init__(self, folder: Path, shared: Collection[str], place: Path, original: Path) -> None:
        self.place = place
        try:
            self.states = survey(folder, shared)
            place.mkdir()
            for name, state in self.states.items():
                if state.kind == "shared":
                    (place / name).symlink_to(original / name)
                elif state.kind == "link":
                    (place / name).symlink_to(_target(folder, name))
                else:
                    _copy(folder, place, name, state)
        except OSError as error:
            cure = "make it readable, or move it out of the application's folder"
            raise UsageError(f"{error.filename}: {error.strerror}; {cure}") from None

    def remove(self, names: Iterable[str]) -> None:
        for path in filter(None, map(self._own, names)):
            _remove(path)

    def write(self, name: str, content: bytes) -> None:
        if path := self._own(name):
            mode = path.stat().st_mode if path.is_file() else 0o644
            _remove(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(mode)

    def _own(self, name: str) -> Path | None:
        """None if a link on the way leads out, to files that are not ours to change."""
        path = self.place / name
        return path if path.parent.resolve().is_relative_to(self.place.resolve()) else None


class Workspace:
    """A copy that one trial after another works in. Only what a trial changed is copied again."""

    def __init__(self, source: Path, wanted: Survey, place: Path) -> None:
        self._source, self._wanted, self.place = source, wanted, place
        self._clean: Survey = {}
        place.mkdir()

    def reset(self) -> None:
        present = survey(self.place)
        for name in reversed(present):
            if present[name] != self._clean.get(name):
                _remove(self.place / name)
        for name, state in self._wanted.items():
            if name not in present or present[name] != self._clean.get(name):
                _copy(self._source, self.place, name, state)
                status = (self.place / name).lstat()
                fresh = State(state.kind, status.st_size, status.st_ctime_ns)
                self._clean[name] = state if state.kind == "folder" else fresh


def _copy(source: Path, target: Path, name: str, state: State) -> None:
    if state.kind == "folder":
        (target / name).mkdir()
    else:
        shutil.copy2(source / name, target / name, follow_symlinks=False)


def _target(folder: Path, name: str) -> str:
    """Of a link, in a form that holds wherever the copy lies."""
    target = (folder / name).resolve()
    inside = target.is_relative_to(folder)
    return os.path.relpath(target, (folder / name).parent) if inside else str(target)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
