"""The name under which a request offers an MCP tool. Clients prefix, shorten and respell them."""

import re

from arena.scenario.arguments import same_tool
from arena.scenario.items import ToolSpec
from arena.wire.conversation import Request

_FUNCTION = re.compile(r'^def (\w+)\(.*\n\s*"""(.*)', re.MULTILINE)


def offered_as(tool: ToolSpec, request: Request) -> str | None:
    """As for a real model, its description is enough to know it by."""
    offers = {each.name: each.description for each in request.tools}
    if not offers:  # A code agent lists its tools in the prompt.
        system = "\n".join(each.text for each in request.messages if each.role == "system")
        offers = dict(_FUNCTION.findall(system))
    described = (
        name for name, text in offers.items() if tool.description and tool.description in text
    )
    return same_tool(tool.name, offers) or next(described, None)
