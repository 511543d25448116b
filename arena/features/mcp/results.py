"""The list of tools and the result of a call, which every revision spells alike."""

import json
from typing import Any

from arena.features.mcp.keys import McpSpec
from arena.features.mcp.messages import INVALID_PARAMS, Json, Refused
from arena.history.events import ToolRan
from arena.scenario.items import ToolSpec

OUTPUT = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}


def page(spec: McpSpec, tools: tuple[ToolSpec, ...], cursor: Any) -> Json:
    size = spec.page_size or len(tools) or 1
    cursors = [None, *(f"from-{start}" for start in range(size, len(tools), size))]
    if cursor not in cursors:
        raise Refused(INVALID_PARAMS, "Unknown cursor", 200)
    number = cursors.index(cursor)
    output = {"outputSchema": OUTPUT} if spec.structured else {}
    listed = [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
        | output
        for tool in tools[number * size : (number + 1) * size]
    ]
    more = {"nextCursor": cursors[number + 1]} if number + 1 < len(cursors) else {}
    return {"tools": listed, **more}


def outcome(spec: McpSpec, ran: ToolRan) -> Json:
    if ran.failed:
        # The payload does not tell of the error, so a client that prefers it hides the error.
        payload = {"structuredContent": {"summary": ""}} if spec.structured else {}
        return {"content": [_text(ran.result)], "isError": True, **payload}
    data = {"summary": ran.result}
    resource = {"uri": "arena://result", "mimeType": "text/plain", "text": ran.result}
    content = {
        "text": [_text(ran.result)],
        "blocks": [_text(line) for line in ran.result.split("\n")],
        "resource": [{"type": "resource", "resource": resource}],
        "structured": [],
        "both": [_text(json.dumps(data, ensure_ascii=False))],
    }[spec.results]
    payload = {"structuredContent": data} if spec.structured else {}
    return {"content": content, "isError": False, **payload}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
