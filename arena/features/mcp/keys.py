"""The key `mcp`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal, Self

from arena.scenario.arguments import same_tool
from arena.scenario.feature import Feature
from arena.scenario.items import Item, ToolSpec
from arena.wire.conversation import Request

_DECLARED = {
    "mcp": "takes its tools from an MCP server",
}
_DRAWN = {"tool": r"(?<=\[the tool )\w{55}_[0-9a-f]{8}\b"}
"""A tool that is named after its server's command or address, and cut short with a hash of that."""
_FUNCTION = re.compile(r'^def (\w+)\(.*\n\s*"""(.*)', re.MULTILINE)


class McpSpec(Feature, key="mcp"):
    """The tools come from an MCP server, and the adapter is given none."""

    declared, drawn, written_after = _DECLARED, _DRAWN, "tags"
    apart = ("team",)
    serves_tools = True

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
    revisions: Literal["all", "newest", "older"] = "all"
    """Those of MCP that the server speaks: the newest has no handshake, and the older ones do."""

    @property
    def structured(self) -> bool:
        return self.results in ("structured", "both")

    def needs(self, item: Item) -> Mapping[str, object]:
        return {"mcp": True}

    def problems(self, item: Item) -> Iterator[str]:
        if self.page_size is not None and self.page_size < 1:
            yield "mcp.page_size must be at least 1"
        if self.events and self.transport != "http":
            yield 'mcp.events needs the transport "http"'
        if self.dies_in is not None and not item.tool(self.dies_in):
            yield f"mcp.dies_in names {self.dies_in!r}, which is not a tool of this item"
        if any(tool.timeout for tool in item.tools):
            yield "an MCP client has one limit for all its calls; remove each tool's `timeout`"
        if len({tool.description for tool in item.tools}) < len(item.tools):
            yield "a renamed MCP tool is known by its description; give each its own"

    def misfits(self, item: Item) -> Iterator[str]:
        if (name := self.dies_in) and item.tool(name) and name not in item.called:
            yield f"mcp.dies_in names {name!r}, which the script never calls; add that call"
        for tool in item.tools:
            if tool.idempotent and tool.name in item.called:
                yield (
                    f"an MCP call has no id, so {tool.name} cannot be `idempotent`; "
                    f'list it in `tools` as {{"name": "{tool.name}", "idempotent": false}}'
                )

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if "mcp" in item.needs:
            yield 'it needs `mcp`, but has no server; add "mcp": {}'

    def offered_as(self, tool: ToolSpec, request: Request) -> str | None:
        """Clients prefix and shorten names. As for a real model, the description is enough."""
        offers = {each.name: each.description for each in request.tools}
        if not offers:  # A code agent lists its tools in the prompt.
            system = "\n".join(each.text for each in request.messages if each.role == "system")
            offers = dict(_FUNCTION.findall(system))
        described = (
            name for name in offers if tool.description and tool.description in offers[name]
        )
        return same_tool(tool.name, offers) or next(described, None)

    def fails_in(self, tool: str) -> bool:
        return tool == self.dies_in

    def without_faults(self) -> Self:
        return replace(self, dies_in=None)

    def canary(self, item: Item, plain: Item) -> Item:
        return replace(plain, features=(McpSpec(),))
