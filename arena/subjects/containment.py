"""The environment variables that each kind of process gets. Nothing else is inherited."""

import os
from collections.abc import Iterable
from pathlib import Path

from arena.scenario.recording import DUMMY_KEY as DUMMY_KEY
from arena.wire import CODECS

QUIET = {
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NO_COLOR": "1",
    "OPENAI_API_KEY": DUMMY_KEY,
    "ANTHROPIC_API_KEY": DUMMY_KEY,
}
KEY_VARIABLES = tuple(dict.fromkeys(codec.provider.key_variable for codec in CODECS.values()))
SET_BY_ARENA = (*QUIET, *(codec.provider.url_variable for codec in CODECS.values()))
_FOR_AGENTS = (
    *("PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH"),
    *("VIRTUAL_ENV", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION", "NODE_PATH", "JAVA_HOME"),
)


def worker_variables(program: Path, scratch: Path, root_url: str) -> dict[str, str]:
    return {
        **QUIET,
        **home_variables(scratch),
        "PATH": os.pathsep.join([str(program.parent), "/usr/local/bin", "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "OPENAI_BASE_URL": f"{root_url}/v1",
        "ANTHROPIC_BASE_URL": root_url,
        # Workers speak plain HTTP. Loading a trust store for each new client would cost more
        # than most frameworks' own work, and hide their differences.
        "SSL_CERT_DIR": str(scratch),
        "SSL_CERT_FILE": str(Path(__file__).parent / "untrusted.pem"),
        "OPENBLAS_NUM_THREADS": "1",
        **({"LD_LIBRARY_PATH": path} if (path := os.environ.get("LD_LIBRARY_PATH")) else {}),
    }


def model_variables(url: str) -> dict[str, str]:
    """They lead each provider's official client to this address."""
    return {c.provider.url_variable: url + c.provider.base_path for c in CODECS.values()}


def dummy_keys(wires: Iterable[str]) -> dict[str, str]:
    providers = (CODECS[wire].provider for wire in wires)
    return {name: DUMMY_KEY for p in providers for name in p.client_keys or [p.key_variable]}


def home_variables(folder: Path) -> dict[str, str]:
    return {"HOME": str(folder), "TMPDIR": str(folder)}


def agent_variables(passed: Iterable[str] = ()) -> dict[str, str]:
    """An agent's command must still find its interpreter and libraries."""
    names = (*_FOR_AGENTS, *passed)
    return QUIET | {name: os.environ[name] for name in names if name in os.environ}


def installer_variables(*withheld: str) -> dict[str, str]:
    """The user's own, but for the providers' and those that begin with one of `withheld`."""
    private = ("OPENAI_", "ANTHROPIC_", *KEY_VARIABLES, *withheld)
    return {name: value for name, value in os.environ.items() if not name.startswith(private)}
