"""What only some tasks come with: an MCP server, a memory, a collector, a short history."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class McpServer:
    """A `url` for streamable HTTP, or else a `command` and its `args` for stdio."""

    url: str = ""
    command: str = ""
    args: list[str] = field(default_factory=list)
    gated: list[str] = field(default_factory=list)
    """The server's names of the tools on which to put the framework's own gate."""


@dataclass(frozen=True)
class Memory:
    """Each conversation has a new process and a new `task.session`, and the same `state_dir`."""

    user: str
    embedding_url: str
    """An OpenAI base URL that serves embeddings, whatever the model's wire."""
    action: Literal["chat", "erase", "inspect"] = "chat"
    """`chat` answers `task.input`. The others run no agent: `erase` deletes what is kept of this
    user, and `inspect` answers with a list of the framework's records of her, as it gives them."""
    query: str = ""
    """For `inspect`, where a store can search but not list: the subjects that she has told."""
    lifetime: float | None = None
    """Seconds after which what is stored in this conversation should expire."""


@dataclass(frozen=True)
class Tracing:
    """The task has a process of its own, which may set a global provider and flush as it exits."""

    endpoint: str
    """The whole URL for OTLP over HTTP, in protobuf or JSON."""
    redact: bool = False
    """Use the framework's switch for keeping prompts, arguments and results out of spans."""


@dataclass(frozen=True)
class Compaction:
    """Turn on the framework's own way to shorten a long history, with these bounds.

    Use the one that its setting takes. A long item passes both several times over.
    """

    by: Literal["trimming", "summary"]
    max_messages: int
    """The most to send, with each call's result counted as one."""
    max_tokens: int
    """The same bound in tokens, beyond those of the system prompt and the tools."""
