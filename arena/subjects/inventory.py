"""What is installed in the cache, for whom, and how large it is."""

import platform
import shutil
from collections.abc import Sequence
from pathlib import Path

from arena import paths
from arena.errors import UsageError, suggest
from arena.subjects import cache
from arena.subjects.entry import Entry, locked_entry
from arena.subjects.footprint import bytes_in, installed_bytes, main_environment
from arena.subjects.frameworks import bundled_frameworks, load_framework
from arena.subjects.node import program


def free_bytes() -> int:
    root = paths.cache()
    return shutil.disk_usage(next(each for each in (root, *root.parents) if each.exists())).free


def uv_program() -> str | None:
    own = paths.cache() / "uv" / "bin" / "uv"
    return shutil.which("uv") or (str(own) if own.exists() else None)


def node_program() -> str:
    if node := program.present(program.OLDEST):
        return f"{node.program} ({node.version})"
    missing = f"none of {program.OLDEST} or later"
    return f"{missing}; " + ("install one" if program.lack(program.OLDEST) else "a run installs it")


def installed() -> tuple[list[tuple[str, ...]], dict[Path, int]]:
    """Each bundled framework's name, version, state and size; and the bytes of other folders."""
    entries = [locked_entry(load_framework(folder)) for folder in bundled_frameworks().values()]
    current = set(map(main_environment, entries))
    others = (each for each in cache.contents() if each.is_dir() and each not in current)
    return [(e.name, e.version, *_state(e)) for e in entries], {f: bytes_in(f) for f in others}


def owned_by(names: Sequence[str]) -> dict[Path, int]:
    """With the bytes of each. No names means all that is Arena's."""
    owners = {folder: _owner(folder) for folder in cache.contents()}
    for name in names:
        if name not in (known := set(owners.values())):
            raise UsageError(f"nothing of {name!r} is in the cache; {suggest(name, known)}")
    return {each: bytes_in(each) for each, owner in owners.items() if not names or owner in names}


def _owner(path: Path) -> str:
    part = path.relative_to(paths.cache()).parts[0]
    return path.name.partition("-")[0] if part == "envs" else part


def _state(entry: Entry) -> tuple[str, str]:
    folder, pythons = main_environment(entry), entry.manifest.python
    if not entry.lock.strip():
        return "needs no install", ""
    if (node := entry.manifest.node) and (reason := program.lack(node)):
        return reason, ""
    if (folder / cache.READY).exists() and (node or (folder / "bin" / "python").exists()):
        return "installed", f"{installed_bytes(entry) / 2**20:,.0f} MiB"
    state = "interrupted; the next run starts again" if folder.exists() else "not installed yet"
    if pythons and ".".join(platform.python_version_tuple()[:2]) not in pythons:
        state += f"; needs Python {' or '.join(pythons)}"
    return state, ""
