"""npm, which knows the user's registry: releases, locks and installs. It runs no scripts."""

import asyncio
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from arena import paths
from arena.errors import HarnessError
from arena.subjects.cache import READY, claim_empty
from arena.subjects.environments import Environment
from arena.subjects.node.lock import to_package_lock, to_pins
from arena.subjects.node.program import Node, find_node
from arena.subjects.uv import CommandFailed, exclusive, execute

_QUIET = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")


def environment_folder(name: str, lock: str) -> Path:
    digest = hashlib.sha256(lock.encode()).hexdigest()[:12]
    return paths.cache() / "envs" / f"{name}-node-{digest}"


async def ensure_environment(
    name: str, lock: str, least: str, say: Callable[[str], None]
) -> Environment:
    node, folder = await find_node(least, say), environment_folder(name, lock)
    if not (folder / READY).exists():
        async with exclusive(folder) as held:
            if not (folder / READY).exists():
                say(f"installing {name}")
                await _install(node, folder, lock, held)
    packages = json.loads((folder / READY).read_text()) | {"runtime/node": node.version}
    return Environment(node.program, packages, folder / "node_modules")


def resolve(requirements: Sequence[str], least: str, before: datetime | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "package.json").write_text("{}")
        dated = [f"--before={before.isoformat()}"] if before else []
        _ask(
            least, "install", "--package-lock-only", "--prefix", folder, *dated, "--", *requirements
        )
        return to_pins(json.loads(Path(folder, "package-lock.json").read_bytes()))


def published(package: str, least: str) -> dict[str, str | None]:
    """When each version came out, where the registry says. Empty for a package that it lacks."""
    try:
        facts = json.loads(_ask(least, "view", "--json", "--", package, "name", "versions", "time"))
    except CommandFailed as error:
        if "E404" in error.output:
            return {}
        cure = "check the network, and the registry that npm is set to"
        raise HarnessError(f"cannot list the releases of {package} ({error}); {cure}") from None
    versions = facts["versions"]  # npm prints a list of one as its member.
    listed = [versions] if isinstance(versions, str) else versions
    return {version: facts.get("time", {}).get(version) for version in listed}


@cache
def registry(least: str) -> str:
    return _ask(least, "config", "get", "registry").strip()


async def _install(node: Node, folder: Path, lock: str, held: int) -> None:
    claim_empty(folder)
    (folder / "node_modules").mkdir()
    if "==" in lock:
        tree = to_package_lock(lock)
        (folder / "package.json").write_text(json.dumps(tree["packages"][""]))
        (folder / "package-lock.json").write_text(json.dumps(tree))
        await _npm(node, "ci", "--prefix", folder, held=held)
        # Pins do not name a package's commands, so this reads them from the packages.
        (folder / "node_modules/.package-lock.json").unlink(missing_ok=True)
        await _npm(node, "rebuild", "--prefix", folder, held=held)
    elif lock.strip():  # A manifest's `requires`, with no lock yet.
        (folder / "package.json").write_text("{}")
        await _npm(node, "install", "--prefix", folder, "--", *lock.splitlines(), held=held)
    modules = folder / "node_modules"
    found = sorted([*modules.glob("*/package.json"), *modules.glob("@*/*/package.json")])
    versions = {
        each.parent.relative_to(modules).as_posix(): json.loads(each.read_bytes()).get("version")
        for each in found
    }
    partial = folder / f"{READY}.part"
    partial.write_text(json.dumps(versions))
    partial.replace(folder / READY)


def _ask(least: str, *words: str | Path) -> str:
    async def ask() -> str:
        return await _npm(await find_node(least), *words)

    return asyncio.run(ask())


async def _npm(node: Node, *words: str | Path, held: int | None = None) -> str:
    path = os.pathsep.join([str(node.program.parent), os.environ.get("PATH", os.defpath)])
    return await execute("env", f"PATH={path}", node.npm, *_QUIET, *words, lock=held)
