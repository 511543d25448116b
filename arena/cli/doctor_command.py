"""`arena doctor`."""

import argparse
import platform
import shutil
from pathlib import Path

from arena import __version__, paths
from arena.model import tokens
from arena.report.text import table, visible
from arena.subjects import cache
from arena.subjects.entry import Entry, locked_entry
from arena.subjects.environments import environment_folder
from arena.subjects.footprint import bytes_in, installed_bytes
from arena.subjects.frameworks import bundled_frameworks, load_framework


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It installs nothing and changes nothing that a run depends on."


def main(options: argparse.Namespace) -> int:
    root = paths.cache()
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    own_uv = root / "uv" / "bin" / "uv"
    uv = shutil.which("uv") or (
        str(own_uv) if own_uv.exists() else "missing; the first run installs it"
    )
    facts = [
        ("Arena", f"{__version__} on Python {platform.python_version()}, {platform.system()}"),
        ("Cache", f"{root} ({shutil.disk_usage(existing).free / 2**30:,.0f} GiB free)"),
        ("uv", uv),
        ("micromamba", shutil.which("micromamba") or "missing; a service may need it to install"),
        ("Tokens", tokens.method()),
    ]
    entries = [locked_entry(load_framework(folder)) for folder in bundled_frameworks().values()]
    rows = [("framework", "version", "state", "size"), *map(_row, entries)]
    print(*table(facts, 2), "", *table(rows, 3), sep="\n")
    current = {_folder(entry) for entry in entries}
    if others := [each for each in cache.contents() if each.is_dir() and each not in current]:
        print("\nAlso in the cache (services, other versions, older locks):")
        for folder in others:
            print(f"{bytes_in(folder) / 2**20:7,.0f} MiB  {visible(folder.relative_to(root))}")
    return 0


def _folder(entry: Entry) -> Path:
    return environment_folder(entry.name, entry.lock, entry.manifest.python)


def _row(entry: Entry) -> tuple[str, str, str, str]:
    folder, pythons = _folder(entry), entry.manifest.python
    if not entry.lock.strip():
        return entry.name, entry.version, "needs no install", ""
    if (folder / cache.READY).exists() and (folder / "bin" / "python").exists():
        return entry.name, entry.version, "installed", f"{installed_bytes(entry) / 2**20:,.0f} MiB"
    state = "interrupted; the next run starts again" if folder.exists() else "not installed yet"
    running = ".".join(platform.python_version_tuple()[:2])
    if pythons and running not in pythons:
        state += f"; needs Python {' or '.join(pythons)}"
    return entry.name, entry.version, state, ""
