"""Where an item's MCP server is."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class McpServer:
    """A `url` for streamable HTTP, or else a `command` and its `args` for stdio."""

    url: str = ""
    command: str = ""
    args: list[str] = field(default_factory=list)
