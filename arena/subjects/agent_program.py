"""What can be learnt of an `--agent` program without running it."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path

from arena.subjects.containment import agent_variables
from arena.subjects.credentials import ASSIGNMENT, MASK, MaskedCommand, is_credential
from arena.subjects.entry import Entry
from arena.subjects.pins import canonical

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_LAUNCHERS = ("env", "exec", "sh", "bash", "dash", "zsh", "nice", "nohup")
_OUTPUTS = (".log", ".out", ".pid", ".lock", ".db", ".sqlite", ".sqlite3")
"""An agent that writes to a file has not thereby become another agent."""
_STEERING = ("PATH", "HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYENV_VERSION")
_LIST_PACKAGES = """
import sys
sys.path[:] = filter(None, sys.path)
from importlib.metadata import distributions
for each in distributions():
    print("%s==%s" % (each.metadata["Name"], each.version))
"""


def named_files(command: MaskedCommand) -> Iterator[tuple[str, Path]]:
    """Each under a label that holds no masked value."""
    named = {word: word for word in command.words if MASK not in word}
    named |= {f"${name}": value for name, value in command.values if not is_credential(name)}
    for option, module in pairwise(command.words):
        if option == "-m":
            stem = module.replace(".", "/")
            named |= {each: each for each in (f"{stem}.py", f"{stem}/__main__.py")}
    written = re.findall(r""">\s*['"]?([^\s;&|'"]+)""", command.text)
    for label, name in named.items():
        if os.path.isfile(name) and name not in written and not name.endswith(_OUTPUTS):
            yield label, Path(name)


def installed_packages(entry: Entry) -> list[str]:
    """As NAME==VERSION. None unless the command plainly starts a Python."""
    command = MaskedCommand(entry.command_line)
    assigned = {name: value for name, value in command.values if name in _STEERING}
    variables = agent_variables(entry.passed) | assigned
    pins: dict[str, str] = {}
    pythons = [each.python for each in entry.applications.values() if each.runs_python]
    if python := next(iter(pythons), None) or interpreter(command.words, variables.get("PATH")):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            listed = subprocess.run(
                [*python, "-c", _LIST_PACKAGES],
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=60,
            ).stdout.decode(errors="replace")
            for name, version in re.findall(r"^([\w.-]+)==(\S+)$", listed, re.MULTILINE):
                # The first on the path is the one that is imported.
                pins.setdefault(canonical(name), version)
    return [f"{name}=={version}" for name, version in sorted(pins.items())]


def interpreter(words: list[str], path: str | None) -> list[str]:
    """With those of its flags that decide where it looks for packages."""
    program, *rest = list(dropwhile(_only_launches, words)) or [""]
    if not (found := shutil.which(program, path=path)):
        return []
    if not _PYTHON.fullmatch(Path(program).name):
        program, *rest = list(dropwhile(_only_launches, _shebang(found))) or [""]
        found = shutil.which(program, path=path) if _PYTHON.fullmatch(Path(program).name) else None
    flags = takewhile(lambda word: word.startswith("-"), rest)
    return [found, *(flag for flag in flags if re.fullmatch(r"-[BEISsu]+", flag))] if found else []


def _only_launches(word: str) -> bool:
    return Path(word).name in _LAUNCHERS or word[:1] == "-" or bool(ASSIGNMENT.fullmatch(word))


def _shebang(program: str) -> list[str]:
    with contextlib.suppress(OSError), open(program, "rb") as file:
        if (line := file.readline(1000)).startswith(b"#!"):
            return os.fsdecode(line[2:]).split()
    return []
