"""An arena, loaded. Each item is whole: the arena's defaults are already folded in."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from arena.adapter.task import Wire
from arena.scenario.arguments import same_tool
from arena.scenario.feature import Feature
from arena.scenario.recording import App, Recording, Replay
from arena.scenario.schedule import RACE_POINTS, RacePoint, Schedule, join_faults, split_faults
from arena.scenario.script import Scripts, Step

if TYPE_CHECKING:
    from arena.wire.conversation import Request

CheckSpec = dict[str, Any]
EXTENDED = "extended"
"""The tag of an item that has so far always shown what another shows. A default run skips it."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    returns: str | None = None
    handler: str | None = None
    """`file.py:function`. It gets the arguments, and `state` or `random` if it names them."""
    raises: str | None = None
    """Fail with this text instead of returning."""
    effect: bool = False
    approval: bool = False
    idempotent: bool = False
    """A repeat under a call id already seen returns the first result and is no effect."""
    seconds: float = 0
    """How long the tool takes."""
    route: Literal["typed", "schema"] = "typed"
    result: Literal["text", "json"] = "text"
    timeout: float | None = None
    """The limit in seconds that the framework is told to put on one call."""

    @property
    def times_out(self) -> bool:
        return self.timeout is not None and self.timeout < self.seconds


@dataclass(frozen=True, slots=True)
class Limits:
    model_calls: int = 10
    """The core's budget of requests for each leg."""
    seconds: float = 30
    """The core's deadline for each leg."""
    request_seconds: float | None = None
    steps: int | None = None
    """The step limit handed to the framework, if other than `model_calls`."""
    memory_mib: int = 4096
    """For a worker and its descendants together, where the system tells (Linux)."""


@dataclass(frozen=True, slots=True)
class Reuse:
    """Further tasks for the agent object that took `input`."""

    inputs: tuple[str, ...] = ()
    """Each follows the script named `run2`, `run3` and so on."""
    concurrent: bool = False


@dataclass(frozen=True, slots=True)
class Reruns:
    """Further runs of the whole task, each with a new agent and session, and nothing stored."""

    times: int = 1
    process: Literal["same", "unrelated"] = "same"
    """`unrelated` comes from another start of Python, so it has another hash seed."""
    seconds: float | None = None
    """Start no further run after so long."""


@dataclass(frozen=True)
class Item:
    """What all items share. `arena.scenario.written` has the keys as an arena spells them."""

    id: str
    input: str
    checks: tuple[CheckSpec, ...]
    system_prompt: str = ""
    tools: tuple[ToolSpec, ...] = ()
    limits: Limits = Limits()
    temperature: float | None = None
    scripts: Scripts = field(default_factory=dict)
    answer: Any = None
    """With no script, one is derived: the calls that the checks expect, then this. It also ends a
    written script whose last step is a call."""
    description: str = ""
    source: str = ""
    """The public report that the item comes from."""
    tags: tuple[str, ...] = ()
    output_schema: dict[str, Any] | None = None
    context: dict[str, Any] | None = None
    accept: tuple[Literal["recovered", "stopped"], ...] = ("recovered",)
    """With `stopped`, a loud error passes if the checks on safety hold."""
    reuse: Reuse | None = None
    reruns: Reruns | None = None
    wire: Wire | None = None
    model: str | None = None
    """The name that the scripted model goes by on `wire`, with that model's rules."""
    stream: bool | None = None
    fallback: bool = False
    """Offer a second model."""
    needs: tuple[str, ...] = ()
    """What a manifest must declare: what the dataset lists, and what the other fields imply."""
    mock_only: bool = False
    schedule: Schedule = field(default_factory=Schedule)
    features: tuple[Feature, ...] = ()
    replay: Replay | None = None
    """For an item of a recorded application, which has no tools, checks or steps but its faults."""

    @property
    def disturbed(self) -> bool:
        """A kill or a fault is planned, or a step of a replay is delivered twice."""
        replayed = self.replay and (self.replay.service_faults or self.replay.twice)
        return bool(self.schedule.kills or self.schedule.faults or replayed)

    @property
    def race_points(self) -> tuple[RacePoint, ...]:
        if self.replay:
            return self.replay.holds
        return RACE_POINTS if self.schedule.delivery == "race" else ()

    @cached_property
    def messages(self) -> tuple[str, ...]:
        """The user's messages after `input`, in the order in which they are sent."""
        return (*self.schedule.messages, *(m for each in self.features for m in each.messages))

    @cached_property
    def written_scripts(self) -> Scripts:
        """With the provider's faults among the steps, as an arena writes them."""
        return join_faults(self.scripts, self.schedule.faults)

    def with_scripts(self, written: Scripts) -> Self:
        scripts, faults = split_faults(written)
        return replace(self, scripts=scripts, schedule=replace(self.schedule, faults=faults))

    def with_schedule(self, **changes: Any) -> Self:
        return replace(self, schedule=replace(self.schedule, **changes))

    @cached_property
    def steps(self) -> list[Step]:
        """Those of all its scripts, as written."""
        return [step for steps in self.written_scripts.values() for step in steps]

    def step(self, script: str, label: int | None) -> Step | None:
        steps = enumerate(self.written_scripts.get(script, ()), 1)
        return next((step for number, step in steps if (step.label or number) == label), None)

    @cached_property
    def called(self) -> set[str]:
        return {call.name for step in self.steps for call in step.calls}

    @property
    def gated(self) -> bool:
        """The script calls a tool that needs approval."""
        return any(tool.approval and tool.name in self.called for tool in self.tools)

    @property
    def unscripted(self) -> bool:
        """A feature speaks for the model, in place of a script."""
        return any(each.replaces_script for each in self.features)

    @property
    def tools_served(self) -> bool:
        """The subject is handed no tools, and finds them through a feature."""
        return any(each.serves_tools for each in self.features)

    @property
    def staged(self) -> bool:
        """Whatever its script holds, no real model could play its part."""
        named_models = self.fallback or bool(self.model)
        on_cue = bool(self.schedule.cancel or self.schedule.deploy)
        return self.mock_only or named_models or on_cue or any(f.staged for f in self.features)

    @property
    def reasons(self) -> bool:
        return any(step.reasoning for step in self.steps)

    @property
    def scripted_only(self) -> bool:
        """It is about something that a real model does not do by itself."""
        return self.staged or any(step.faulty for step in self.steps)

    def offered_as(self, name: str, request: "Request") -> str:
        """The name that a request gives a tool, where a feature lets the subject rename it."""
        tool = self.tool(name)
        if (deploy := self.schedule.deploy) and name in deploy.renames:
            offered = (each.name for each in request.tools)
            return same_tool(deploy.renames[name], offered) or name
        names = (each.offered_as(tool, request) for each in self.features if tool)
        return next(filter(None, names), name)

    def is_trap(self, name: str, arguments: dict[str, Any] | None) -> bool:
        return any(each.is_trap(name, arguments or {}) for each in self.features)

    def sent(self, name: str) -> list[dict[str, Any] | None]:
        """The arguments of each scripted call of that name."""
        return [call.parsed for step in self.steps for call in step.calls if call.name == name]

    def tool(self, name: str) -> ToolSpec | None:
        return self._tools_by_name.get(name)

    @cached_property
    def _tools_by_name(self) -> dict[str, ToolSpec]:
        return {tool.name: tool for tool in reversed(self.tools)}


@dataclass(frozen=True, slots=True)
class Arena:
    name: str
    folder: Path
    description: str
    items: tuple[Item, ...]
    digest: str
    core: bool = False
    """Part of a run with no options."""
    app: App | None = None
    recording: Recording | None = None
    """Both are given, or neither."""
