"""A trial's tools as an MCP server: streamable HTTP, without sessions."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from arena import __version__
from arena.endpoints.http import EVENTS, HttpRequest, Response
from arena.features.mcp.keys import McpSpec
from arena.history.events import ToolRan
from arena.scenario.items import ToolSpec

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
OUTPUT = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}

Json = dict[str, Any]
Run = Callable[[ToolSpec, Any], Awaitable[ToolRan]]
"""Gives nothing if no reply is to be sent."""


class _Refused(Exception):
    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}


async def serve(
    spec: McpSpec, tools: tuple[ToolSpec, ...], run: Run, request: HttpRequest, response: Response
) -> None:
    if request.method != "POST":
        return response.send(405, b"", headers={"allow": "POST"})
    try:
        message = _message(request.body)
    except _Refused as refusal:
        return response.json({"jsonrpc": "2.0", "id": None, "error": refusal.error}, 400)
    if "id" not in message or "method" not in message:
        return response.send(202, b"")
    reply: Json = {"jsonrpc": "2.0", "id": message["id"]}
    try:
        reply["result"] = await _result(spec, tools, run, message)
        if reply["result"] is None:
            return response.drop()
    except _Refused as refusal:
        reply["error"] = refusal.error
    if spec.events:
        return response.send(200, f"event: message\ndata: {json.dumps(reply)}\n\n".encode(), EVENTS)
    return response.json(reply)


def _message(body: bytes) -> Json:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise _Refused(PARSE_ERROR, "the body is not JSON") from None
    if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
        raise _Refused(INVALID_REQUEST, "the message and its params must be objects")
    return message


async def _result(
    spec: McpSpec, tools: tuple[ToolSpec, ...], run: Run, message: Json
) -> Json | None:
    params = message.get("params") or {}
    match message["method"]:
        case "initialize":
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in VERSIONS else VERSIONS[-1],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "arena", "version": __version__},
            }
        case "ping":
            return {}
        case "tools/list":
            return _page(spec, tools, params.get("cursor"))
        case "tools/call":
            tool = next((each for each in tools if each.name == params.get("name")), None)
            if tool is None:
                raise _Refused(INVALID_PARAMS, f"Unknown tool: {params.get('name')}")
            ran = await run(tool, params.get("arguments") or {})
            return None if tool.name == spec.dies_in else _outcome(spec, ran)
    raise _Refused(NO_METHOD, "Method not found")


def _page(spec: McpSpec, tools: tuple[ToolSpec, ...], cursor: Any) -> Json:
    size = spec.page_size or len(tools) or 1
    cursors = [None, *(f"from-{start}" for start in range(size, len(tools), size))]
    if cursor not in cursors:
        raise _Refused(INVALID_PARAMS, "Unknown cursor")
    number = cursors.index(cursor)
    output = {"outputSchema": OUTPUT} if spec.structured else {}
    listed = [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
        | output
        for tool in tools[number * size : (number + 1) * size]
    ]
    more = {"nextCursor": cursors[number + 1]} if number + 1 < len(cursors) else {}
    return {"tools": listed, **more}


def _outcome(spec: McpSpec, ran: ToolRan) -> Json:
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
