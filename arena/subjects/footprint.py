"""How much a framework weighs."""

import contextlib
import os
from pathlib import Path

from arena.subjects.entry import Entry
from arena.subjects.environments import environment_folder
from arena.subjects.node import npm


def bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def main_environment(entry: Entry) -> Path:
    if entry.manifest.node:
        return npm.environment_folder(entry.name, entry.lock)
    return environment_folder(entry.name, entry.lock, entry.manifest.python)


def installed_bytes(entry: Entry) -> int:
    """Of the worker's environment, with its bytecode. Counted once, since the walk is slow."""
    folder = main_environment(entry)
    note = folder / "arena-size"
    with contextlib.suppress(OSError, ValueError):
        return int(note.read_text())
    size = bytes_in(folder)
    with contextlib.suppress(OSError):
        note.write_text(str(size))
    return size


def adapter_lines(entry: Entry) -> int:
    """Those that are not blank, in all of its folder's modules."""
    files = entry.framework.folder.glob(f"*{Path(entry.manifest.main_module).suffix}")
    return sum(bool(line.strip()) for file in files for line in file.read_bytes().splitlines())
