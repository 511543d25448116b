"""A Node that is new enough: the machine's, else conda-forge's, installed once into the cache."""

import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena import paths
from arena.errors import HarnessError
from arena.subjects.cache import READY, claim_empty, mark_in_use
from arena.subjects.uv import exclusive, execute
from arena.subjects.versions import rank

OLDEST = "22.18"
"""The first that runs TypeScript unasked, which the worker is written in."""


@dataclass(frozen=True, slots=True)
class Node:
    program: Path
    version: str

    @property
    def npm(self) -> Path:
        return self.program.with_name("npm")


def present(least: str) -> Node | None:
    """It installs nothing."""
    own = _home(least)
    found = [shutil.which("node"), (own / READY).exists() and own / "prefix/bin/node"]
    nodes = filter(None, (_asked(Path(each)) for each in found if each))
    return next((node for node in nodes if rank(node.version) >= rank(_needed(least))), None)


def lack(least: str) -> str | None:
    """Why none can be had."""
    if present(least) or shutil.which("micromamba"):
        return None
    cure = "install one, or put micromamba on PATH and Arena will install it into its cache"
    return f"it needs Node {_needed(least)} or later, with npm; {cure}"


async def find_node(least: str, say: Callable[[str], None] = lambda _: None) -> Node:
    mark_in_use(paths.cache())
    if not present(least):
        async with exclusive(_home(least)) as held:
            if not present(least):
                await _install(least, held, say)
    if node := present(least):
        return node
    raise HarnessError(f"{_home(least)}: its Node does not start; run `arena clean node`")


async def _install(least: str, held: int, say: Callable[[str], None]) -> None:
    if reason := lack(least):
        raise HarnessError(reason)
    home, needed = _home(least), _needed(least)
    say(f"installing Node {_major(needed)} from conda-forge")
    claim_empty(home)
    await execute(
        *("micromamba", "create", "--yes", "--quiet", "--prefix", home / "prefix"),
        *("--root-prefix", home / "downloads", "--override-channels", "--channel", "conda-forge"),
        f"nodejs>={needed},<{_major(needed) + 1}",
        lock=held,
    )
    shutil.rmtree(home / "downloads", ignore_errors=True)
    (home / READY).write_text("{}")


def _needed(least: str) -> str:
    return max(least, OLDEST, key=rank)


def _major(version: str) -> int:
    return int(version.partition(".")[0])


def _home(least: str) -> Path:
    return paths.cache() / "envs" / f"node-{_needed(least)}"


@cache
def _asked(program: Path) -> Node | None:
    """For the real program, since a version manager's shim needs the user's variables."""
    try:
        command = [str(program), "-p", "process.versions.node + ' ' + process.execPath"]
        said = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    match = re.fullmatch(r"(\d+\.\d+\.\d+)\S* (.+)\n", said)
    node = match and Node(Path(match[2]), match[1])
    return node if node and node.npm.exists() else None
