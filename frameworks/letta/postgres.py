"""Runs a throwaway PostgreSQL on loopback."""

import ctypes
import os
import pwd
import subprocess
import time
from pathlib import Path
from typing import Any

from .find_postgres import open_to_all

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "500",
    # The database is never killed and never outlives the run.
    "fsync": "off",
    # Files in the data folder, not segments that a SIGKILL would leave in /dev/shm.
    "dynamic_shared_memory_type": "mmap",
    "jit": "off",
    "timezone": "UTC",
}
IPC_RMID = 0


def serve(port: int) -> None:
    folder = Path.cwd()
    programs, data, password = Path(os.environ["PROGRAMS"]), folder / "data", folder / "password"
    password.write_text(os.environ["PASSWORD"])
    user: dict[str, Any] = {}
    if os.geteuid() == 0:
        # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (folder, password):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        folder.parent.chmod(0o711)  # This service's scratch folder.
        if not open_to_all(folder.parent):
            raise SystemExit(
                f"PostgreSQL runs as `nobody`, who cannot enter {folder.parent}. "
                "Set TMPDIR to a folder that is open to all."
            )
    login = ["--username=letta", f"--pwfile={password}", "--auth=scram-sha-256"]
    initdb = [programs / "initdb", data, *login, "--encoding=UTF8", "--locale=C", "--no-sync"]
    subprocess.run([str(word) for word in initdb], check=True, cwd=folder, **user)
    options = [f"--{name}={value}" for name, value in {**SETTINGS, "port": port}.items()]
    server = subprocess.Popen([programs / "postgres", "-D", data, *options], cwd=folder, **user)
    released = False
    while server.poll() is None:
        status = _status(data)
        if len(status) > 6 and status[6].strip() and not released:
            # The kernel now frees the System V segment with its last process, even on SIGKILL.
            ctypes.CDLL(None).shmctl(int(status[6].split()[1]), IPC_RMID, None)
            released = True
        if len(status) > 7 and status[7].strip() == "ready":
            print("PostgreSQL is up", flush=True)
            server.wait()
        time.sleep(0.01)
    raise SystemExit(f"postgres ended with status {server.returncode}")


def _status(data: Path) -> list[str]:
    """The whole lines of postmaster.pid: the 7th names shared memory, the 8th the state."""
    try:
        return (data / "postmaster.pid").read_text().split("\n")[:-1]
    except FileNotFoundError:
        return []
