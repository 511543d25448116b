"""One row of the scorecard: a framework at a version, or the user's own agent or application."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from arena import __version__
from arena.adapter.task import WIRES
from arena.errors import HarnessError, UsageError
from arena.load.files import read_text
from arena.scenario.needs import FEATURES
from arena.subjects.credentials import ASSIGNMENT, MaskedCommand, passwords_in
from arena.subjects.manifest import FeatureSupport, Framework, Manifest

if TYPE_CHECKING:
    from arena.subjects.app.installation import Installation

AGENT, APP = "agent", "app"
_AGENT_FEATURES = (
    *("structured_output", "bare_schema", "caller_context", "conversation"),
    *("approval", "durable_approval", "edit_arguments", "durability"),
    *("cancellation",),
)


@dataclass(frozen=True, slots=True)
class Entry:
    framework: Framework
    version: str

    # A framework's.
    lock: str = ""
    feature_locks: dict[str, str] = field(default_factory=dict)
    """The text of each lock that a feature names, by file name."""
    untried: bool = False
    """The adapter was not written against this lock, so it must first pass a canary."""
    compiled: bool = True
    """Whether its environment gets bytecode ahead of use."""
    problem: str = ""
    """Why it has no lock."""
    earlier: "Entry | None" = None
    """The release that runs the first leg of each trial, under `--upgrade-from`."""

    # An agent's. They may hold credentials: the manifest's title is the form that may be shown.
    command: tuple[str, ...] = field(default=(), repr=False)
    command_line: str = field(default="", repr=False)
    """`command` as it was given."""
    passed: tuple[str, ...] = ()
    """The names given to `--env`."""
    values: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """What it is handed by either route, each with its name."""

    applications: Mapping[str, "Installation"] = field(default_factory=dict, repr=False)
    """Those of the subject `app`, by the name of the arena that replays each."""

    @property
    def is_program(self) -> bool:
        """The user's own, with no adapter."""
        return bool(self.command or self.applications)

    @property
    def name(self) -> str:
        return self.framework.name

    @property
    def manifest(self) -> Manifest:
        return self.framework.manifest

    def lock_text(self, name: str | None) -> str:
        if name is not None and name not in self.feature_locks:
            raise HarnessError(f"{name} has not been resolved for version {self.version}")
        return self.lock if name is None else self.feature_locks[name]


def locked_entry(framework: Framework, relocking: bool = False) -> Entry:
    path, manifest = framework.lock_path, framework.manifest
    lock = read_text(path) if path.exists() else "\n".join(manifest.requires)
    others = {name: read_text(framework.folder / name) for name in manifest.feature_locks()}
    if manifest.package is None:
        return Entry(framework, __version__, lock, feature_locks=others)
    version = pinned_version(lock, manifest.package)
    for name, text in others.items():
        if version and not relocking and pinned_version(text, manifest.package) != version:
            cure = f"run `arena refresh {framework.name} --lock-only`"
            raise UsageError(
                f"{framework.folder / name}: it pins another version than {path.name}; {cure}"
            )
    return Entry(framework, version or "unpinned", lock, feature_locks=others)


def pinned_version(lock: str, package: str) -> str | None:
    name = "[-_.]".join(map(re.escape, re.split(r"[-_.]", package)))
    found = re.search(rf"^{name}(?:\[.*?\])?==([^\s;]+)", lock, re.MULTILINE | re.IGNORECASE)
    return found[1] if found else None


def agent_entry(
    command: str, wires: tuple[str, ...], stream: bool, passed: tuple[str, ...] = ()
) -> Entry:
    """An agent is taken to speak Chat Completions, plain, unless the run asks for more."""
    try:
        words = tuple(shlex.split(command))
    except ValueError as error:
        raise UsageError(f"--agent: {error}; mend the quotes") from None
    masked = MaskedCommand(command)
    if words and (assigned := ASSIGNMENT.fullmatch(words[0])):
        cure = f"export it and add --env {assigned[1]}, or begin the command with `env`"
        raise UsageError(f"--agent: no shell is there to set {assigned[1]}; {cure}")
    if not words or not shutil.which(words[0]):
        program = MaskedCommand(words[0]).text if words else ""
        cure = "give an executable, as in --agent 'python my_agent.py'"
        raise UsageError(f"--agent: cannot run {program!r}; {cure}")
    absent = FeatureSupport(
        unsupported="the --agent protocol has no way to ask for it", source="docs/agents.md"
    )
    present = FeatureSupport(how="the --agent protocol")
    manifest = Manifest(
        format=1,
        title=masked.text,
        wires=tuple(wire for wire in WIRES if wire in (wires or ("chat",))),
        streams="optional" if stream else "never",
        wires_source="an agent gets other wires, or streaming, only with --wire or --stream",
        features={name: present if name in _AGENT_FEATURES else absent for name in FEATURES},
    )
    values = list(masked.values)
    for name in passed:
        values += [(name, os.environ[name]), *passwords_in(os.environ[name])]
    agent = Framework(AGENT, Path.cwd(), manifest)
    return Entry(agent, "", command=words, command_line=command, passed=passed, values=(*values,))


def app_entry(applications: Mapping[str, "Installation"], passed: tuple[str, ...]) -> Entry:
    commands = [MaskedCommand(c) for each in applications.values() for c in each.app.commands]
    title = "; ".join(
        dict.fromkeys(MaskedCommand(a.app.command).text for a in applications.values())
    )
    manifest = Manifest(format=1, title=title, wires=WIRES, streams="optional")
    values = [value for command in commands for value in command.values if "{" not in value[1]]
    named = (*passed, *(name for each in applications.values() for name in each.app.env))
    for name in filter(os.environ.get, named):
        values += [(name, os.environ[name]), *passwords_in(os.environ[name])]
    app = Framework(APP, Path.cwd(), manifest)
    return Entry(app, "", passed=passed, values=(*values,), applications=applications)
