"""An item whose tools come from an MCP server."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class McpSpec:
    transport: Literal["stdio", "http"] = "stdio"
    events: bool = False
    """Over HTTP, reply with an event stream instead of one JSON body."""
    page_size: int | None = None
    """Tools on each page of the list."""
    results: Literal["text", "blocks", "resource", "structured", "both"] = "text"
    """One text block, one for each line, an embedded resource, `structuredContent`, or that and
    the same JSON as text."""
    dies_in: str | None = None
    """The server goes away after this tool has run, and before it replies."""

    @property
    def structured(self) -> bool:
        return self.results in ("structured", "both")

    def problems(self, tools: dict[str, str]) -> list[str]:
        """`tools` has each tool's description."""
        found = []
        if self.page_size is not None and self.page_size < 1:
            found.append("mcp.page_size must be at least 1")
        if self.events and self.transport != "http":
            found.append('mcp.events needs the transport "http"')
        if self.dies_in is not None and self.dies_in not in tools:
            found.append(f"mcp.dies_in names {self.dies_in!r}, which is not a tool of this item")
        if len(set(tools.values())) < len(tools):
            found.append("a renamed MCP tool is known by its description; give each its own")
        return found
