"""One good run of an application, as `arena record` writes it. docs/recordings.md has the keys."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.adapter.task import Wire
from arena.scenario.schedule import RacePoint
from arena.scenario.script import ScriptedCall
from arena.wire.conversation import Finish, Role

DUMMY_KEY = "arena-dummy-key"
"""Stands for every key and credential, in a subject's variables and in a recording."""
PROVIDER = "provider"
"""The service that a provider is, apart from its model: embeddings, files and the like."""


@dataclass(frozen=True, slots=True)
class App:
    """The table `[app]` of arena.toml: how the application is run, and what is witnessed."""

    command: str
    folder: str = "."
    """The application's working folder, from the arena's."""
    stdin: str = ""
    server: str | None = None
    then: tuple[str, ...] = ()
    recover: str | None = None
    success: str | None = None
    statuses: tuple[int, ...] = ()
    """The exit status with which each step succeeds; 0 if none is given."""
    effects: tuple[str, ...] = ()
    watches: tuple[str, ...] = ()
    services: dict[str, str] = field(default_factory=dict)
    """For each variable, what follows the host and port in its URL."""
    keys: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """Variables that a replay gets as they are, though they look like credentials."""
    dummies: tuple[str, ...] = ()
    """Credentials that it reads. A replay sets them even where the shell does not."""
    shared: tuple[str, ...] = ()
    """Folders that trials only read, and so need no copy of."""
    settle: float = 0.25
    """A step is over once the server has been quiet for so many seconds."""

    @property
    def steps(self) -> tuple[str, ...]:
        return (self.command, *self.then)

    @property
    def commands(self) -> tuple[str, ...]:
        return (*self.steps, *filter(None, (self.server, self.recover)))

    def succeeded(self, step: int, status: int | None, output: str) -> bool:
        """`output` is that of all the steps so far, and `step` counts from 1."""
        if self.success is not None and step == len(self.steps):
            return bool(re.search(self.success, output, re.MULTILINE))
        return status == (self.statuses[step - 1] if self.statuses else 0)


@dataclass(frozen=True, slots=True)
class Conversation:
    """What tells one of an application's agents from another."""

    model: str = ""
    tools: tuple[str, ...] = ()
    output: tuple[str, ...] | None = None
    """The members of the schema that the answer must fit, if there is one."""
    system: str = ""


@dataclass(frozen=True, slots=True)
class Heard:
    role: Role
    text: str


@dataclass(frozen=True, slots=True)
class RecordedReply:
    request: int
    """The label by which items name it."""
    conversation: int
    """Its place among the recording's, from 1."""
    follows: int | None = None
    """The last recorded reply that the request showed."""
    heard: tuple[Heard, ...] = ()
    """What the request said after that."""
    text: str | None = None
    calls: tuple[ScriptedCall, ...] = ()
    refusal: str | None = None
    reasoning: str | None = None
    finish_reason: Finish | None = None
    step: int = 1
    """The application's step that made the request."""


@dataclass(frozen=True, slots=True)
class RecordedCall:
    """Of a function or a service."""

    name: str
    effect: int | None = None
    """The label by which items name it. A read has none, nor has a call that failed."""
    arguments: dict[str, Any] = field(default_factory=dict)
    varies: tuple[str, ...] = ()
    """Arguments that differ from run to run, such as `body.case_id`."""
    result: Any = None
    raises: Any = None
    checks_for: int | None = None
    """A read that seems to ask whether this effect has happened. Its answer holds only before."""
    step: int = 1


@dataclass(frozen=True, slots=True)
class Recording:
    """recording.json."""

    format: int
    wire: Wire = "chat"
    stream: bool = False
    strict: bool = True
    """False where the recorded provider took requests that the wire's own provider refuses."""
    answer: int | None = None
    """The reply without which the task is not done."""
    conversations: tuple[Conversation, ...] = ()
    replies: tuple[RecordedReply, ...] = ()
    calls: tuple[RecordedCall, ...] = ()
    created: tuple[str, ...] = ()
    """Files that the recorded run made. A trial starts without them."""
    changed: tuple[str, ...] = ()
    """Files that it changed or removed. A trial starts with those in the arena's `files`."""


@dataclass(frozen=True, slots=True)
class OwedEffect:
    label: int
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class ServiceFault:
    effect: int
    at: Literal["call", "effect"]
    """At the `call` it commits nothing. At the `effect` it commits, and its reply is lost."""


@dataclass(frozen=True, slots=True)
class Replay:
    """An item's part of a recording: all that it takes to judge a stored trial."""

    effects: tuple[OwedEffect, ...] = ()
    answer: int | None = None
    own_success: bool = False
    """The user has said what success looks like."""
    service_faults: tuple[ServiceFault, ...] = ()
    twice: int | None = None
    """The step that is delivered twice."""
    holds: tuple[RacePoint, ...] = ()
    """Where its first delivery is held, in one attempt each, if the two come at once."""
    learning: bool = False
    """The first replay of a recording, which finds the arguments that vary."""
