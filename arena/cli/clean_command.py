"""`arena clean`."""

import argparse
from pathlib import Path

from arena import paths
from arena.errors import UsageError, suggest
from arena.report.text import visible
from arena.subjects import cache
from arena.subjects.footprint import bytes_in

_MOST_LISTED = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="only these frameworks' environments"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and keep it")


def main(options: argparse.Namespace) -> int:
    folders = cache.contents()
    owners = {folder: _owner(folder) for folder in folders}
    for name in options.names:
        if name not in owners.values():
            raise UsageError(
                f"nothing of {name!r} is in the cache; {suggest(name, set(owners.values()))}"
            )
    chosen = [folder for folder in folders if owners[folder] in (options.names or [owners[folder]])]
    sizes = {folder: bytes_in(folder) / 2**20 for folder in chosen}
    if not options.dry_run:
        cache.remove(chosen)
    for folder, size in sizes.items():
        print(f"{size:7,.0f} MiB  {visible(folder.relative_to(paths.cache()))}")
    done = "Would remove" if options.dry_run else "Removed"
    print(f"{done} {sum(sizes.values()):,.0f} MiB from {visible(paths.cache())}.")
    left = [] if options.names else cache.strangers()
    for path in left[:_MOST_LISTED]:
        print(f"Left, since it is not marked as Arena's: {visible(path)}")
    if len(left) > _MOST_LISTED:
        print(f"... and {len(left) - _MOST_LISTED} more")
    print("uv keeps downloads in its own cache; `uv cache clean` frees those.")
    return 0


def _owner(path: Path) -> str:
    """The NAME that selects it."""
    part = path.relative_to(paths.cache()).parts[0]
    return path.name.partition("-")[0] if part == "envs" else part
