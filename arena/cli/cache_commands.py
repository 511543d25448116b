"""The commands that look after the machine and its cache."""

import platform
import shutil
from pathlib import Path

from arena import __version__, paths
from arena.cli import Parser, say
from arena.model import tokens
from arena.report.text import table
from arena.subjects import cache, inventory

_MOST_LISTED = 40


def doctor_command(parser: Parser) -> int:
    parser.epilog = "It installs nothing and changes nothing that a run depends on."
    parser.parse()
    facts = [
        ("Arena", f"{__version__} on Python {platform.python_version()}, {platform.system()}"),
        ("Cache", f"{paths.cache()} ({inventory.free_bytes() / 2**30:,.0f} GiB free)"),
        ("uv", inventory.uv_program() or "missing; the first run installs it"),
        ("Node", inventory.node_program()),
        ("micromamba", shutil.which("micromamba") or "missing; it installs Node, or a service"),
        ("Tokens", tokens.method()),
    ]
    states, others = inventory.installed()
    rows = [("framework", "version", "state", "size"), *states]
    say(*table(facts, 2), "", *table(rows, 3))
    if others:
        say("", "Also in the cache (services, other versions, older locks):")
        _print_sizes(others)
    return 0


def clean_command(parser: Parser) -> int:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="only these frameworks' environments"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and keep it")
    given = parser.parse()
    sizes = inventory.owned_by(given.names)
    if not given.dry_run:
        cache.remove(list(sizes))
    _print_sizes(sizes)
    done = "Would remove" if given.dry_run else "Removed"
    say(f"{done} {sum(sizes.values()) / 2**20:,.0f} MiB from {paths.cache()}.")
    left = [] if given.names else cache.strangers()
    say(*(f"Left, since it is not marked as Arena's: {path}" for path in left[:_MOST_LISTED]))
    if len(left) > _MOST_LISTED:
        say(f"... and {len(left) - _MOST_LISTED} more")
    say("uv keeps downloads in its own cache; `uv cache clean` frees those.")
    return 0


def _print_sizes(sizes: dict[Path, int]) -> None:
    for folder, size in sizes.items():
        say(f"{size / 2**20:7,.0f} MiB  {folder.relative_to(paths.cache())}")
