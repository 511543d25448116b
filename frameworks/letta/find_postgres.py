"""Finds a PostgreSQL that has pgvector, installing conda-forge's if the machine has none."""

import fcntl
import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = ("postgresql=18", "pgvector=0.8")
USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)
SYSTEM_CACHE = Path("/var/cache/arena")
ADVICE = (
    "Letta needs PostgreSQL with pgvector, and this machine has none. Install both (Debian and "
    "Ubuntu: postgresql and postgresql-VERSION-pgvector; Homebrew: postgresql and pgvector), or "
    "put micromamba on PATH and Arena will install them into its cache."
)


def find(cache: Path) -> Path:
    """The folder that holds initdb and postgres."""
    # Under root, PostgreSQL runs as `nobody`, to whom root's home is usually closed.
    root = os.geteuid() == 0
    for programs in candidates():
        if has_pgvector(programs) and (not root or open_to_all(programs)):
            return programs
    os.umask(0o022)
    return from_conda_forge(SYSTEM_CACHE if root and not open_to_all(cache) else cache)


def open_to_all(folder: Path) -> bool:
    folder = folder.resolve()
    return all(each.stat().st_mode & 0o001 for each in (folder, *folder.parents) if each.exists())


def candidates() -> list[Path]:
    on_path = [shutil.which(program) for program in ("postgres", "pg_config")]
    usual = [place for pattern in USUAL_PLACES for place in sorted(glob.glob(pattern))[::-1]]
    return [Path(found).resolve().parent for found in on_path if found] + list(map(Path, usual))


def has_pgvector(programs: Path) -> bool:
    if not all(os.access(programs / name, os.X_OK) for name in ("initdb", "postgres", "pg_config")):
        return False
    asked = subprocess.run([programs / "pg_config", "--sharedir"], capture_output=True, text=True)
    return asked.returncode == 0 and Path(asked.stdout.strip(), "extension/vector.control").exists()


def from_conda_forge(cache: Path) -> Path:
    # A conda prefix cannot be moved into place once whole, so a mark says that it is.
    prefix = cache / "-".join(PACKAGES).replace("=", "")
    finished = prefix / "finished"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if finished.exists() and has_pgvector(prefix / "bin"):
            return prefix / "bin"
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise SystemExit(ADVICE)
        shutil.rmtree(prefix, ignore_errors=True)
        packages = cache / "packages"
        shutil.rmtree(packages, ignore_errors=True)
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(prefix)]
        made = subprocess.run(
            [*command, "--override-channels", "--channel", "conda-forge", *PACKAGES],
            env={**os.environ, "MAMBA_ROOT_PREFIX": str(packages)},
            pass_fds=[lock.fileno()],
        )
        shutil.rmtree(packages, ignore_errors=True)
        if made.returncode != 0 or not has_pgvector(prefix / "bin"):
            raise SystemExit(f"micromamba could not install {' and '.join(PACKAGES)}. {ADVICE}")
        finished.touch()
    return prefix / "bin"


if __name__ == "__main__":
    print(find(Path(sys.argv[1])))
