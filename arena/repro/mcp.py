"""An item's MCP server, as the values that parts/mcp.py serves."""

from typing import Any

from arena.features.mcp.keys import McpSpec
from arena.features.mcp.messages import SPOKEN
from arena.features.mcp.results import outcome, page
from arena.history.events import ToolRan
from arena.scenario.items import Item

Json = dict[str, Any]


def mcp_blanks(item: Item) -> Json:
    spec, pages = McpSpec.find(item), dict[str | None, Json]()
    cursor = None
    while spec and cursor not in pages:
        pages[cursor] = page(spec, item.tools, cursor)
        cursor = pages[cursor].get("nextCursor")
    return {
        "MCP": spec and spec.transport,
        "MCP_PAGES": pages,
        "MCP_SPOKEN": spec and SPOKEN[spec.revisions],
        "MCP_DIES_IN": spec and spec.dies_in and [spec.dies_in],
        "MCP_EVENTS": spec and spec.events,
        # Only the real server's own test says which clients it turns away.
        "MCP_STRICT": spec and spec.revisions != "all",
    }


def as_served(spec: McpSpec, case: Json) -> Json:
    """A tool's case, with its result as the server sends it."""
    return case | {"result": outcome(spec, ToolRan(0, 0, case["result"], case["fails"]))}
