"""An application as it stands in the user's folder now: its programs, files and functions."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from arena.errors import UsageError
from arena.scenario.recording import App
from arena.subjects.agent_program import interpreter
from arena.subjects.app.files import Survey, survey
from arena.subjects.app.functions import Function, Sources
from arena.subjects.app.variables import dotenv_values, is_dotenv
from arena.subjects.credentials import MaskedCommand

SOURCES = (".py", ".js", ".cjs", ".mjs", ".ts", ".sh")
_SEARCH_PATH = "import json, sys; print(json.dumps(sys.path))"


class Installation:
    """Making one raises UsageError if the application could not be run, or not be witnessed."""

    def __init__(self, app: App, folder: Path) -> None:
        self.app, self.folder = app, folder.resolve()
        if not folder.is_dir():
            raise UsageError(f"{folder}: no such folder; correct `folder` in the arena's [app]")
        if Path(tempfile.gettempdir()).resolve().is_relative_to(self.folder):
            cure = "start from the application's own folder, or set TMPDIR to another"
            raise UsageError(f"{self.folder}: it holds the folder for temporary files; {cure}")
        self._commands = [
            shlex.split(each) for each in (app.server, *app.steps, app.recover) if each
        ]
        for program, *_ in self._commands:
            if "{state}" not in program and not shutil.which(self._located(program)):
                shown = MaskedCommand(program).text
                raise UsageError(
                    f"cannot run {shown!r} in {self.folder}; install it, or correct it"
                )
        self.functions = self._find_functions() if app.effects or app.watches else []

    @cached_property
    def files(self) -> Survey:
        try:
            return survey(self.folder, self.app.shared)
        except OSError as error:
            cure = "make it readable, or move it out of the application's folder"
            raise UsageError(f"{error.filename}: {error.strerror}; {cure}") from None

    @cached_property
    def programs(self) -> list[Path]:
        """The source files that its commands name, and those with witnessed functions."""
        named = (self.folder / word for words in self._commands for word in words[1:])
        sources = (each for each in named if each.suffix in SOURCES and os.path.isfile(each))
        return list(dict.fromkeys([*sources, *(each.file for each in self.functions)]))

    @cached_property
    def dotenvs(self) -> dict[str, str]:
        """The text of each file of variables, by name."""
        found = (name for name in self.files if is_dotenv(name) and (self.folder / name).is_file())
        return {name: _text(self.folder / name) for name in found}

    @cached_property
    def variables(self) -> list[tuple[str, str]]:
        """Those that it could read: from the shell, its own files, or one in a folder above."""
        above = (each / ".env" for each in self.folder.parents)
        texts = [
            *self.dotenvs.values(),
            *(_text(each) for each in above if os.access(each, os.R_OK) and each.is_file()),
        ]
        return [*os.environ.items(), *(p for text in texts for p in dotenv_values(text).items())]

    @cached_property
    def python(self) -> list[str]:
        """The command that starts its Python, as far as that can be told."""
        plain = ([self._located(words[0]), *words[1:]] for words in self._commands)
        guesses = (*plain, [str(self.folder / ".venv/bin/python")], ["python"], ["python3"])
        return next(filter(None, (interpreter(each, None) for each in guesses)), [])

    @property
    def runs_python(self) -> bool:
        return bool(self.functions) or any(each.suffix == ".py" for each in self.programs)

    def _find_functions(self) -> list[Function]:
        if any(set(flag) & set("IES") for flag in self.python[1:]):
            cure = "leave that option out"
            raise UsageError(f"Python's {self.python[-1]} keeps Arena's witness out; {cure}")
        words = [word for command in self._commands for word in command]
        scripts = [word for word in words if word.endswith(".py")]
        mains = [*scripts, *(module for option, module in pairwise(words) if option == "-m")]
        own = (self.folder / name for name in self.files if name.endswith(".py"))
        roots = [*((self.folder / each).parent.resolve() for each in scripts), *self._search_path()]
        return Sources(self.folder, own, roots, mains).find(self.app.effects, self.app.watches)

    def _search_path(self) -> list[Path]:
        with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
            done = subprocess.run(
                [*self.python, "-c", _SEARCH_PATH],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
            return [self.folder / each for each in json.loads(done.stdout)]
        return []

    def _located(self, program: str) -> str:
        return str(self.folder / program) if "/" in program else program


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
