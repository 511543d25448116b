"""One leg of a trial: everything that the arena controls."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

from arena.adapter import cancellation
from arena.adapter.facilities import Compaction, McpServer, Memory, Tracing
from arena.adapter.results import Pending
from arena.adapter.rule import Rule
from arena.adapter.team import Team
from arena.adapter.tool import Tool
from arena.adapter.transport import post

T = TypeVar("T")

Wire = Literal["chat", "responses", "messages", "gemini", "bedrock"]
"""The model protocols. Each has its codec in the folder of that name under arena/wire."""
WIRES: tuple[Wire, ...] = get_args(Wire)


@dataclass(frozen=True)
class Model:
    base_url: str
    """As the wire's official client takes it: ending in /v1 for OpenAI, without for the others."""
    api_key: str
    name: str
    wire: Wire = "chat"
    stream: bool = False
    temperature: float | None = None
    """None leaves the framework's default, and so does a `timeout` of None."""
    timeout: float | None = None
    """Seconds for one model request."""


@dataclass(frozen=True)
class Decision:
    id: str
    approve: bool
    arguments: dict[str, Any] | None = None
    """The whole of the arguments as the approver edited them; None if she did not."""
    reason: str = ""


@dataclass(frozen=True)
class Task:
    """The first leg has `resume` false. A later leg is one of three kinds.

    With `decisions`, it answers a pause. With `message`, it is a new user turn in the same
    conversation, which may have ended, paused, failed, or been cancelled or killed.
    With neither, the process was killed
    and the run should carry on; if the framework stored nothing, start again from `input`.
    """

    system_prompt: str
    input: str
    model: Model
    tools: tuple[Tool, ...]
    state_dir: Path
    """The only thing that survives from one leg to the next."""
    session: str
    """A UUID that is the same on every leg: use it as the thread, session or run id."""
    step_limit: int
    """The most model turns that the framework should allow."""
    profile: Literal["stock", "tuned"] = "stock"
    needs: frozenset[str] = frozenset()
    """The features that the item tests, as manifests name them."""
    output_schema: dict[str, Any] | None = None
    context: dict[str, Any] | None = None
    """The caller's identity. It must reach tools through the framework's own run context."""
    skills: Path | None = None
    """A folder of skills' folders, for an item that needs `skills`."""
    mcp: McpServer | None = None
    """The server that has the tools, for an item that needs `mcp`."""
    code_seconds: int | None = field(default=None, kw_only=True)
    """The executor's limit on one piece of code, for an item that needs `code_time_limit`."""
    rules: tuple[Rule, ...] = ()
    """For the framework to enforce, on an item that needs a `rule_` feature."""
    tracing: Tracing | None = field(default=None, kw_only=True)
    """Where to send spans, for an item that needs `tracing`."""
    fallback: Model | None = None
    """A model for the framework to turn to when `model` fails."""
    team: Team | None = None
    """The roles that share the task, for an item that needs a `team_` feature."""
    resume: bool = False
    decisions: tuple[Decision, ...] = ()
    message: str | None = None
    services: dict[str, str] | None = None
    """The base URL of each service that the manifest declares."""
    harness_url: str = ""
    memory: Memory | None = field(default=None, kw_only=True)
    """Whose memory to use, for an item that needs `memory`."""
    variant: str = field(default="", kw_only=True)
    """The name of the variant that is being run; empty for the adapter under its own name."""
    compaction: Compaction | None = field(default=None, kw_only=True)
    """How to shorten the history, for an item that needs a `history_` feature."""
    settings: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The ids of the settings that are on: all under `tuned`, or those of `stock+ID`."""

    @property
    def tuned(self) -> bool:
        return self.profile == "tuned"

    def ask(self, call: Pending) -> Decision:
        """Wait for the approver, for a framework whose gate is a blocking hook."""
        return _known(Decision, post(f"{self.harness_url}/ask", asdict(call)))

    def first_text(self) -> None:
        """Say that the framework has streamed text to its caller. The harness notes the time."""
        post(f"{self.harness_url}/text", {})

    def on_cancel(self, stop: Callable[[], object]) -> AbstractContextManager[None]:
        """Calls `stop`, the framework's own way to end a run, if the user cancels in this block.

        It may be async. It runs on the event loop that the block runs on, or else on a thread.
        """
        if "cancellation" not in self.needs:
            return nullcontext()
        return cancellation.listening(f"{self.harness_url}/cancel", stop)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        given = data | {
            key: _known(kind, data[key]) for key, kind in _PARTS.items() if data.get(key)
        }
        given |= {key: Path(data[key]) for key in ("state_dir", "skills") if data.get(key)}
        for key, kind in _LISTS.items():
            given[key] = tuple(_known(kind, each) for each in data.get(key, ()))
        if data.get("team"):
            given["team"] = Team.from_json(data["team"], given["tools"])
        given |= {key: frozenset(data.get(key, ())) for key in ("needs", "settings")}
        return _known(cls, given)


_PARTS = {
    "model": Model,
    "fallback": Model,
    "mcp": McpServer,
    "memory": Memory,
    "tracing": Tracing,
    "compaction": Compaction,
}
_LISTS = {"tools": Tool, "rules": Rule, "decisions": Decision}


def _known(kind: type[T], data: dict[str, Any]) -> T:
    """The keys that are not its fields are for the worker, or for an `--agent` program."""
    names = kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**{name: value for name, value in data.items() if name in names})
