"""One environment for each lock, made on first use and kept in the cache."""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena import paths
from arena.errors import HarnessError
from arena.subjects.cache import READY, claim_empty, mark_in_use
from arena.subjects.uv import exclusive, execute, find_uv

_RUNNING = f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass(frozen=True, slots=True)
class Environment:
    program: Path
    """Its Python, or Node."""
    packages: dict[str, str] = field(default_factory=dict)
    modules: Path | None = None
    """Node's packages."""


def environment_folder(name: str, lock: str, pythons: Sequence[str]) -> Path:
    digest = hashlib.sha256(lock.encode()).hexdigest()[:12]
    return paths.cache() / "envs" / f"{name}-py{_choices(pythons)[0]}-{digest}"


async def ensure_environment(
    name: str, lock: str, pythons: Sequence[str], say: Callable[[str], None], compiled: bool = True
) -> Environment:
    """With an empty lock there is nothing to install, and the running Python serves."""
    if not lock.strip():
        return Environment(Path(sys.executable))
    mark_in_use(paths.cache())
    folder = environment_folder(name, lock, pythons)
    python = folder / "bin" / "python"  # Never resolved: that would be the base interpreter.
    if not ((folder / READY).exists() and python.exists()):
        async with exclusive(folder) as held:
            if not ((folder / READY).exists() and python.exists()):
                say(f"installing {name}")
                await _install(folder, lock, pythons, held, compiled)
    return Environment(python, json.loads((folder / READY).read_text()))


def _choices(pythons: Sequence[str]) -> list[str]:
    return [_RUNNING] if not pythons or _RUNNING in pythons else list(reversed(pythons))


async def _install(
    folder: Path, lock: str, pythons: Sequence[str], held: int, compiled: bool
) -> None:
    uv, python = await find_uv(), folder / "bin" / "python"
    claim_empty(folder)
    await _create(uv, folder, pythons, held)
    requirements = folder / "requirements.txt"
    requirements.write_text(lock, encoding="utf-8")
    # Without bytecode, every start would pay for compiling and mislead the start-up figure.
    bytecode = "--compile-bytecode" if compiled else "--no-compile-bytecode"
    await execute(uv, "pip", "install", "--python", python, bytecode, "-r", requirements, lock=held)
    listed = json.loads(await execute(uv, "pip", "list", "--python", python, "--format", "json"))
    partial = folder / f"{READY}.part"
    partial.write_text(json.dumps({each["name"]: each["version"] for each in listed}))
    partial.replace(folder / READY)


async def _create(uv: Path, folder: Path, pythons: Sequence[str], held: int) -> None:
    cause, options = None, ("--no-project", "--allow-existing")  # The folder holds our mark.
    for version in _choices(pythons):
        interpreter = sys.executable if version == _RUNNING else version
        try:
            await execute(uv, "venv", *options, "--python", interpreter, folder, lock=held)
            return
        except HarnessError as error:
            cause = error
    raise HarnessError(f"it needs Python {' or '.join(_choices(pythons))}; install one ({cause})")
