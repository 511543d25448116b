"""The cache as a whole: what in it is Arena's, who is using it, and freeing it.

ARENA_CACHE may name a folder that holds other things, so a name alone proves nothing.
"""

import contextlib
import fcntl
import os
import re
import shutil
from functools import cache
from pathlib import Path

from arena import outputs, paths
from arena.errors import HarnessError, UsageError

READY = "arena-ready.json"
"""Written last, so that an interrupted install is never taken for a finished one."""
_MADE = "arena-made"
"""Written first and deleted last, so that what an interruption leaves is known to be ours."""
_SHELVES = ("envs", "locks", "services", "mypy")
_IN_USE = "in-use.lock"
_ENVIRONMENT = re.compile(r".+-py\d+\.\d+-[0-9a-f]{12}")
_LOCK = re.compile(r".+-.+-[0-9a-f]{12}\.(txt|\d+)")
_POSTGRES = re.compile(r"lock|packages|postgresql\d+-pgvector[\d.]+")


@cache
def mark_in_use(folder: Path) -> None:
    """Until this process ends. A cache that cannot be written can still be read."""
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        fcntl.flock(os.open(folder / _IN_USE, os.O_CREAT | os.O_RDONLY, 0o666), fcntl.LOCK_SH)


def claim(folder: Path) -> None:
    """Makes and marks a folder for an install, unless somebody else's is in its place."""
    vacant = not os.path.lexists(folder) or (_is_folder(folder) and not any(folder.iterdir()))
    if not vacant and not _is_ours(folder):
        raise HarnessError(
            f"{folder}: exists and is not marked as Arena's; "
            "move it, or set ARENA_CACHE to another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _MADE).exists():
        (folder / _MADE).touch()


def claim_empty(folder: Path) -> None:
    """The same, without what an earlier install left."""
    claim(folder)
    for marker in (READY, "ready"):
        (folder / marker).unlink(missing_ok=True)
    for path in folder.iterdir():
        if _is_folder(path):
            shutil.rmtree(path)
        elif path.name != _MADE:
            path.unlink()


def contents() -> list[Path]:
    """Each environment, service, lock and tool that Arena put there."""
    return [path for path in _entries() if _is_ours(path)]


def strangers() -> list[Path]:
    """All else, but for the empty files that runs take locks on."""
    others = (path for path in _entries() if not _is_ours(path))
    return [path for path in others if not (path.suffix == ".lock" and outputs.holds(path))]


def remove(entries: list[Path]) -> None:
    if not entries:
        return
    with open(paths.cache() / _IN_USE, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"{paths.cache()}: a run is using it; wait for that to end") from None
        for path in entries:
            if _is_folder(path):
                claim_empty(path)
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _entries() -> list[Path]:
    found = []
    for path in sorted(paths.cache().glob("*")):
        found += sorted(path.glob("*")) if path.name in _SHELVES and path.is_dir() else [path]
    return found


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not path.is_symlink()


def _is_ours(path: Path) -> bool:
    shelf = "" if path.parent == paths.cache() else path.parent.name
    if shelf == "locks":
        named = _LOCK.fullmatch(path.name) or outputs.PARTIAL.fullmatch(path.name)
        return bool(named) and outputs.holds(path, lambda text: b"==" in text)
    if not _is_folder(path) or not (shelf or path.name == "uv"):
        return False
    return os.path.isfile(path / _MADE) or _predates_the_mark(shelf, path)


def _predates_the_mark(shelf: str, folder: Path) -> bool:
    """By what else an install left there."""

    def has(*names: str) -> bool:
        return all(os.path.isfile(folder / name) for name in names)

    if shelf == "envs":
        begun = _ENVIRONMENT.fullmatch(folder.name) and has("pyvenv.cfg", f"../{folder.name}.lock")
        return has(READY) or bool(begun)
    if shelf == "services":
        known = folder.name == "letta-postgres" and has("lock")
        return known and all(_POSTGRES.fullmatch(each.name) for each in folder.iterdir())
    if shelf == "mypy":
        return folder.name in ("pyproject", "mypy-features") and has("CACHEDIR.TAG")
    return has("ready", "bin/uv", "../uv.lock")
