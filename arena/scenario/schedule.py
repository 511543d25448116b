"""All that the harness does to a subject during a trial, as one value.

It names requests by a step's label and calls by their tool, and holds nothing of any model.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from arena.adapter.task import Wire
from arena.scenario.script import MAIN, Condition, Scripts, Step

Boundary = Literal["request", "reply", "call", "effect", "result"]
RacePoint = Literal["call", "effect", "request"]
RACE_POINTS: tuple[RacePoint, ...] = ("call", "effect", "request")
"""Where the first process can be held: before its tool runs, before it has the result, and
when it has the result and asks the model. Its store may say something else at each."""
Delivery = Literal["any", "new_process", "same_process", "twice", "race", "after_kill", "message"]
_OF_THE_PROVIDER = ("status", "headers", "body", "code", "seconds", "chunk_seconds", "cut")
_BLANK = {key: getattr(Step(), key) for key in _OF_THE_PROVIDER}


@dataclass(frozen=True, slots=True)
class Fault:
    """What the provider does to a request: it refuses, dawdles or breaks off.

    With a `status` it has a label of its own, between those of two steps, and the model is not
    asked. Otherwise it has the label of the step whose reply it spoils. `Step` explains the keys.
    """

    label: int
    script: str = MAIN
    turn: int = 0
    times: int = 1
    faulty: bool = True
    when: Condition | None = None
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None
    code: str | None = None
    seconds: float = 0
    chunk_seconds: float = 0
    cut: Literal["clean", "drop"] | None = None


@dataclass(frozen=True, slots=True)
class Approval:
    """The first unused rule that fits a call decides, else the last that fits. None: refused."""

    approve: bool
    tool: str | None = None
    arguments: dict[str, Any] | None = None
    """Fits a call that has at least these."""
    edit: dict[str, Any] | None = None
    """Laid over the arguments shown."""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Kill:
    """SIGKILL when a boundary is first reached. An item's kills fire in order."""

    at: Boundary
    step: int | None = None
    """The label of a step of the main script. Needed for `request` and `reply`.

    In a replay, that of a recorded request or effect."""
    tool: str | None = None
    """For `call`, `effect` and `result`."""
    after: str | None = None
    """Wait until this other tool has returned, for a kill among parallel calls."""
    hold: float = 0.25
    """Seconds to hold the boundary first. A real request or tool is never instant, and without
    this a store that writes in the background would lose what it keeps in practice."""
    message: str | None = None
    """Resume with this new user message."""


@dataclass(frozen=True, slots=True)
class Cancel:
    """The user stops the run when a boundary of its first turn is reached, and then writes again.

    At `request` the model has not begun its reply, and at `reply` it has streamed half. At `call`
    a tool is at work. At `result` it has just returned, and the model has not been asked again.
    """

    at: Literal["request", "reply", "call", "result"]
    message: str
    step: int | None = None
    tool: str | None = None
    """As for a `Kill`, and so is `step`."""
    hold: float = 1
    """The most seconds that the boundary is held afterwards, for the cancel to take effect."""


@dataclass(frozen=True, slots=True)
class Deploy:
    """What changes after the first leg. The later ones run in a new process."""

    system_prompt: str | None = None
    renames: dict[str, str] = field(default_factory=dict)
    """The new name of a tool. Scripts and checks keep to the old one."""
    removes: tuple[str, ...] = ()
    requires: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Optional arguments of a tool, which are hidden in the first leg and required after it."""
    upgrade_from: str | None = None
    """The release of the framework that runs the first leg. `--upgrade-from` sets it."""

    def alters(self, tool: str) -> bool:
        return tool in (*self.renames, *self.removes, *self.requires)


@dataclass(frozen=True, slots=True)
class Turn:
    """A further user message, sent once the last has been answered."""

    message: str
    process: Literal["same", "new"] = "same"
    after_error: bool = False
    """It is also sent if the last ended in an error."""


@dataclass(frozen=True, slots=True)
class Schedule:
    faults: tuple[Fault, ...] = ()
    """In the order of their labels."""
    approvals: tuple[Approval, ...] = ()
    delivery: Delivery = "any"
    """How a decision arrives. `any` is a new process if the framework can, else the same one;
    `message` sends the first of `turns` instead of a decision."""
    kills: tuple[Kill, ...] = ()
    turns: tuple[Turn, ...] = ()
    cancel: Cancel | None = None
    deploy: Deploy | None = None
    resume_wire: Wire | None = None
    attempts: int = 1
    """For a race: try this often in one trial, which fails if any attempt does."""

    @property
    def messages(self) -> tuple[str, ...]:
        """What the user says after the task, in the order in which it is sent."""
        after_kills = (kill.message for kill in self.kills if kill.message is not None)
        after_cancel = [self.cancel.message] if self.cancel else []
        return (*after_kills, *after_cancel, *(turn.message for turn in self.turns))

    @property
    def has_kills(self) -> bool:
        return bool(self.kills) or self.delivery == "after_kill"


def split_faults(written: Scripts) -> tuple[Scripts, tuple[Fault, ...]]:
    """Labels each step, and parts what the model says from what the provider does."""
    scripts, faults = {}, []
    for name, steps in written.items():
        said = []
        for number, step in enumerate(steps, 1):
            label, does = step.label or number, {key: getattr(step, key) for key in _BLANK}
            if does != _BLANK:
                when = (step.turn or 0, step.times, bool(step.faulty), step.when)
                faults.append(Fault(label, name, *when, **does))
            if step.status is None:
                said.append(replace(step, label=label, **_BLANK))
        scripts[name] = tuple(said)
    return scripts, tuple(faults)


def join_faults(scripts: Scripts, faults: tuple[Fault, ...]) -> Scripts:
    """The inverse of `split_faults`."""
    labelled = {
        name: {step.label or number: step for number, step in enumerate(steps, 1)}
        for name, steps in scripts.items()
    }
    for fault in faults:
        keys = {f.name: getattr(fault, f.name) for f in fields(Fault) if f.name != "script"}
        step = labelled[fault.script].get(fault.label, Step())
        labelled[fault.script][fault.label] = replace(step, **keys)
    return {
        name: tuple(steps[label] for label in sorted(steps)) for name, steps in labelled.items()
    }
