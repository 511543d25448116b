"""The cache as a whole: what it holds, who is using it, and freeing it."""

import contextlib
import fcntl
import os
import shutil
from functools import cache
from pathlib import Path

from arena import paths
from arena.errors import UsageError

PARTS = ("envs", "locks", "services", "mypy", "uv")
"""Only these are ever deleted, since ARENA_CACHE may name a folder that holds other things."""
READY = "arena-ready.json"
"""Written last, so that an interrupted install is never taken for a finished one."""
_IN_USE = "in-use.lock"


@cache
def mark_in_use(folder: Path) -> None:
    """Until this process ends. A cache that cannot be written can still be read."""
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        fcntl.flock(os.open(folder / _IN_USE, os.O_CREAT | os.O_RDONLY, 0o666), fcntl.LOCK_SH)


def contents() -> list[Path]:
    """Each environment, and each other part."""
    root = paths.cache()
    others = (root / part for part in PARTS if part != "envs")
    return [folder for folder in (*sorted(root.glob("envs/*")), *others) if folder.is_dir()]


def remove(folders: list[Path]) -> None:
    if not folders:
        return
    with open(paths.cache() / _IN_USE, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"{paths.cache()}: a run is using it; wait for that to end") from None
        for folder in folders:
            for marker in (READY, "ready"):
                (folder / marker).unlink(missing_ok=True)
            shutil.rmtree(folder)
