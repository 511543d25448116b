"""An arena, loaded. Each item is whole: the arena's defaults are already folded in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from arena.adapter.rule import Rule
from arena.adapter.task import Wire
from arena.features.mcp.keys import McpSpec
from arena.features.memory.keys import Conversation
from arena.features.sandbox.probes import SandboxSpec
from arena.features.served.keys import ServedSpec
from arena.features.skills.keys import SkillSpec
from arena.features.teams.keys import TeamSpec
from arena.features.tracing.keys import TracingSpec
from arena.scenario.arguments import parse_arguments

CheckSpec = dict[str, Any]
Boundary = Literal["request", "reply", "call", "effect", "result"]
Delivery = Literal["any", "new_process", "same_process", "twice", "race", "after_kill", "message"]
MAIN = "main"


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
class ScriptedCall:
    name: str
    arguments: dict[str, Any] | None = None
    raw_arguments: str | None = None
    id: str | None = None

    @property
    def parsed(self) -> dict[str, Any] | None:
        """Its arguments, or None if they are not a JSON object."""
        raw = self.raw_arguments
        return (self.arguments or {}) if raw is None else parse_arguments(raw)


@dataclass(frozen=True, slots=True)
class Condition:
    """A step is skipped unless everything given here holds of the request."""

    seen: str | None = None
    """The name of a random value that stands in it."""
    unseen: str | None = None
    contains: str | None = None
    lacks: str | None = None
    model: Literal["primary", "fallback"] | None = None


@dataclass(frozen=True, slots=True)
class Step:
    text: str | None = None
    calls: tuple[ScriptedCall, ...] = ()
    finish_reason: Literal["stop", "tool_calls", "length", "content_filter"] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    """Sent with a signature drawn for the trial."""
    cached_tokens: int = 0
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None
    """With `status`: sent as written, in place of the provider's error."""
    code: str | None = None
    """With `status`: the provider's error code, such as `context_length_exceeded`."""
    times: int = 1
    """How often a faulty step is served. The last step of a script is never used up."""
    seconds: float = 0
    """A wait before the reply."""
    chunk_seconds: float = 0
    """A wait between the writes of a stream."""
    cut: Literal["clean", "drop"] | None = None
    """Send only the first half of the reply, then end the body or drop the connection."""
    quirks: tuple[str, ...] = ()
    when: Condition | None = None
    turn: int | None = None
    """The user turn that it answers, from 0. By default the turn moves on after each answer."""
    faulty: bool | None = None
    """Spent once served. By default, inferred from what the step holds."""

    @property
    def called(self) -> set[str]:
        return {call.name for call in self.calls}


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
    """The script's step, from 1. Needed for `request` and `reply`."""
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
class Turn:
    """A further user message, sent once the last has been answered."""

    message: str
    process: Literal["same", "new"] = "same"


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


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    input: str
    checks: tuple[CheckSpec, ...]
    system_prompt: str = ""
    tools: tuple[ToolSpec, ...] = ()
    limits: Limits = Limits()
    temperature: float | None = None
    scripts: dict[str, tuple[Step, ...]] = field(default_factory=dict)
    """The model's steps under `main`, and those of any other run or role under its name."""
    answer: Any = None
    """With no script, one is derived: the calls that the checks expect, then this. It also ends a
    written script whose last step is a call."""
    faults: tuple[dict[str, Any], ...] = ()
    """Steps, such as HTTP faults, to put into the script: first, or `after` a tool's call."""
    description: str = ""
    source: str = ""
    """The public report that the item comes from."""
    tags: tuple[str, ...] = ()
    skills: tuple[SkillSpec, ...] = ()
    conversations: tuple[Conversation, ...] = ()
    """Separate conversations that share only a memory. They stand in for a script."""
    mcp: McpSpec | None = None
    """The tools come from an MCP server, and the adapter is given none."""
    sandbox: SandboxSpec | None = None
    """Watch where tools run, and let the script submit probes to the framework's executor."""
    output_schema: dict[str, Any] | None = None
    context: dict[str, Any] | None = None
    rules: tuple[Rule, ...] = ()
    tracing: TracingSpec | None = None
    """Collect the spans that the framework exports."""
    served: ServedSpec | None = None
    """The framework serves the agent, and the harness is its client."""
    accept: tuple[Literal["recovered", "stopped"], ...] = ("recovered",)
    """With `stopped`, a loud error passes if the checks on safety hold."""
    approvals: tuple[Approval, ...] = ()
    delivery: Delivery = "any"
    """How a decision arrives. `any` is a new process if the framework can, else the same one;
    `message` sends the first of `turns` instead of a decision."""
    kills: tuple[Kill, ...] = ()
    turns: tuple[Turn, ...] = ()
    reuse: Reuse | None = None
    reruns: Reruns | None = None
    team: TeamSpec | None = None
    wire: Wire | None = None
    resume_wire: Wire | None = None
    stream: bool | None = None
    fallback: bool = False
    """Offer a second model."""
    needs: tuple[str, ...] = ()
    """Features, both those listed in the dataset and those that the other fields imply."""
    attempts: int = 1
    """For a race: try this often in one trial, which fails if any attempt does."""
    mock_only: bool = False

    @property
    def messages(self) -> tuple[str, ...]:
        """The user's messages after `input`, in the order in which they are sent."""
        if self.served:
            return tuple(turn.message for turn in self.served.turns)
        after_kills = (kill.message for kill in self.kills if kill.message is not None)
        return (*after_kills, *(turn.message for turn in self.turns))

    @property
    def steps(self) -> list[Step]:
        """Those of all its scripts."""
        return [step for steps in self.scripts.values() for step in steps]

    @property
    def called(self) -> set[str]:
        return {call.name for step in self.steps for call in step.calls}

    @property
    def scripted_only(self) -> bool:
        """No real model is ever put to it."""
        staged = self.fallback or self.sandbox is not None or bool(self.conversations)
        return self.mock_only or staged or any(step.faulty for step in self.steps)

    def sent(self, name: str) -> list[dict[str, Any] | None]:
        """The arguments of each scripted call of that name."""
        return [call.parsed for step in self.steps for call in step.calls if call.name == name]

    def tool(self, name: str) -> ToolSpec | None:
        return next((tool for tool in self.tools if tool.name == name), None)


@dataclass(frozen=True, slots=True)
class Arena:
    name: str
    folder: Path
    description: str
    items: tuple[Item, ...]
    digest: str
    core: bool = False
    """Part of a run with no options."""
