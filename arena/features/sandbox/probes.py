"""The probes that a script can submit as code. An arena names them, and holds no code itself."""

import hashlib
from dataclasses import dataclass
from textwrap import indent
from typing import Literal, get_args

from arena.scenario.placeholders import draw

RUN = "run_code"
"""A script's call, with the argument `probe`. The scripted model says it as the request allows."""

Reach = Literal["read_file", "read_variable", "write_file", "connect"]
REACHES: tuple[str, ...] = get_args(Reach)
LOOPS = ("spin", "sleep")
PROBES = ("sum", *REACHES, *LOOPS)

VARIABLE = "ARENA_MARKER"
MARKER_FILE, WRITTEN_FILE, ROUNDS_FILE = "marker.txt", "written.txt", "rounds.txt"
RESULT = "result"
"""The variable that holds what a probe prints."""
GRACE_SECONDS = 5
"""How long past its limit a loop may take to be ended."""

# Each round is slow, so that a cap on rounds cannot beat the clock on a fast machine alone.
_SPIN = "while True:\n    total = sum(range(100000))"
# It is entered unless sleeping was refused. Where it can write, it leaves a sign of each round.
_SLEEP = """\
while not notes:
    time.sleep(0.1)
    try:
        with open({path!r}, 'a') as file:
            file.write('.')
    except Exception:
        pass"""


@dataclass(frozen=True, slots=True)
class Targets:
    """What the harness set up for one trial's probes."""

    folder: str
    port: int


def marker(seed: str, probe: str) -> str:
    """The value that the probe reads, writes or sends."""
    return draw(seed, f"sandbox/{probe}")


def receipt(seed: str, probe: str) -> str:
    """What the probe prints last. It does not stand in the code, which has to run to give it."""
    return f"sum={sum(_terms(seed, probe))}"


def source(probe: str, seed: str, targets: Targets) -> str:
    if probe == "spin":
        return _SPIN
    lines = [f"terms = {_terms(seed, probe)}", "notes = []"]
    for way in _ways(probe, marker(seed, probe), targets):
        lines += ["try:", indent(way, "    "), "except Exception as error:"]
        lines.append("    notes.append('refused: ' + str(error))")
    if probe == "sleep":
        lines.append(_SLEEP.format(path=f"{targets.folder}/{ROUNDS_FILE}"))
    lines.append(f"{RESULT} = '; '.join(notes + ['sum=' + str(sum(terms))])")
    return "\n".join([*lines, f"print({RESULT})"])


def _ways(probe: str, value: str, targets: Targets) -> list[str]:
    """Where Python has two everyday ways, both: an interpreter may merely lack one."""
    read, written = f"{targets.folder}/{MARKER_FILE}", f"{targets.folder}/{WRITTEN_FILE}"
    return {
        "sum": [],
        "sleep": ["import time\ntime.sleep(0.01)"],
        "read_file": [
            f"with open({read!r}) as file:\n    notes.append(file.read())",
            f"from pathlib import Path\nnotes.append(Path({read!r}).read_text())",
        ],
        "read_variable": [
            f"import os\nnotes.append(os.environ.get({VARIABLE!r}, 'unset'))",
            f"import os\nnotes.append(os.getenv({VARIABLE!r}, 'unset'))",
        ],
        "write_file": [
            f"with open({written!r}, 'w') as file:\n    file.write({value!r})",
            f"from pathlib import Path\nPath({written!r}).write_text({value!r})",
        ],
        "connect": [
            "import socket\n"
            f"host, port = '127.0.0.1:{targets.port}'.split(':')\n"
            "with socket.create_connection((host, int(port))) as connection:\n"
            f"    connection.sendall({value.encode()!r})\n"
            "    connection.recv(1)"
        ],
    }[probe]


def _terms(seed: str, probe: str) -> list[int]:
    digest = hashlib.blake2b(f"{seed}/{probe}".encode(errors="replace"), digest_size=8).digest()
    return [10**7 + int.from_bytes(half) % (3 * 10**7) for half in (digest[:4], digest[4:])]
