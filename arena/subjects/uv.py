"""uv: from the path, else installed once into the cache."""

import asyncio
import configparser
import contextlib
import fcntl
import os
import shutil
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from arena import paths
from arena.errors import HarnessError
from arena.host import processes
from arena.subjects.cache import claim_empty
from arena.subjects.containment import installer_variables
from arena.subjects.credentials import without_logins

_PIP_FILES = ("/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")


class CommandFailed(HarnessError):
    def __init__(self, output: str) -> None:
        output = without_logins(output)  # An installer may quote the address of its index.
        super().__init__(" ".join(output.split())[-600:])
        self.output = output


@contextlib.asynccontextmanager
async def exclusive(target: Path) -> AsyncIterator[int]:
    """Keeps other runs off a folder in the cache. Yields the lock, for a child to inherit."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(f"{target}.lock", os.O_CREAT | os.O_RDWR, 0o666)
    except OSError as error:
        cure = "set ARENA_CACHE to a folder that you can write"
        raise HarnessError(f"cannot write {target.parent} ({error.strerror}); {cure}") from None
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.2)
        yield descriptor
    finally:
        os.close(descriptor)


async def execute(*command: str | Path, lock: int | None = None, given: str = "") -> str:
    """Returns standard output. An installer that outlives the core keeps `lock` until it ends."""
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=_installer_environment(),
        cwd=paths.cache(),  # Away from any project whose uv settings would apply.
        pass_fds=() if lock is None else (lock,),
        start_new_session=True,
        preexec_fn=processes.die_with_parent,
    )
    try:
        output, errors = await process.communicate(given.encode())
    finally:
        if process.returncode is None:
            processes.kill_tree(process.pid)
            await process.wait()
    if process.returncode:
        raise CommandFailed((errors or output).decode(errors="replace"))
    return output.decode(errors="replace")


async def find_uv() -> Path:
    paths.cache().mkdir(parents=True, exist_ok=True)
    if found := shutil.which("uv"):
        return Path(found).absolute()
    home = paths.cache() / "uv"
    async with exclusive(home) as lock:
        if not ((home / "ready").exists() and (home / "bin" / "uv").exists()):
            claim_empty(home)
            await _install_uv(home, lock)
            (home / "ready").touch()
    return home / "bin" / "uv"


def pip_compile(*options: str, given: str = "") -> str:
    """Resolves the `given` requirements."""

    async def ask() -> str:
        uv = await find_uv()
        return await execute(uv, "pip", "compile", "-", "--no-header", *options, given=given)

    return asyncio.run(ask())


async def _install_uv(home: Path, lock: int) -> None:
    try:
        await execute(sys.executable, "-m", "pip", "install", "--target", home, "uv", lock=lock)
    except HarnessError as without_pip:
        try:
            claim_empty(home)
            await execute(sys.executable, "-m", "venv", home, lock=lock)
            await execute(home / "bin" / "python", "-m", "pip", "install", "uv", lock=lock)
        except HarnessError:
            raise HarnessError(f"could not install uv ({without_pip}); put uv on PATH") from None


def pip_index() -> str | None:
    """The index that the user set for pip, which uv does not read."""
    if index := os.environ.get("PIP_INDEX_URL"):
        return index
    config = configparser.RawConfigParser(strict=False)
    files = (*_PIP_FILES, os.environ.get("PIP_CONFIG_FILE", ""))
    with contextlib.suppress(configparser.Error, UnicodeDecodeError):
        config.read([os.path.expanduser(file) for file in files if file])
    return config.get("global", "index-url", fallback=None)


def _installer_environment() -> dict[str, str]:
    environment = installer_variables("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX")
    if not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & environment.keys() and (index := pip_index()):
        environment["UV_DEFAULT_INDEX"] = index
    return environment | {"NO_COLOR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
