"""A trial's tools as an MCP server: streamable HTTP, without sessions."""

import json
import sys
from pathlib import Path
from typing import Any

from arena import __version__
from arena.endpoints.http import EVENTS, HttpRequest, Response
from arena.features.mcp.keys import McpSpec
from arena.history.events import ToolRan
from arena.run.driver import Driver
from arena.run.player import Player
from arena.scenario.items import ToolSpec

PATH = "/mcp"
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
OUTPUT = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}

Json = dict[str, Any]


class _Refused(Exception):
    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}


class McpDriver(Driver[McpSpec]):
    def prepare(self, player: Player) -> None:
        url, relay = player.url + PATH, Path(__file__).with_name("mcp_stdio.py")
        over_stdio = {"command": sys.executable, "args": ["-I", "-S", str(relay), url]}
        player.task["mcp"] = {"url": url} if self.keys.transport == "http" else over_stdio

    async def route(self, path: str, request: HttpRequest, response: Response) -> bool:
        if path != PATH:
            return False
        if self.trial.interrupted.done():
            response.drop()
        elif request.method != "POST":
            response.send(405, b"", headers={"allow": "POST"})
        else:
            await self._serve(request, response)
        return True

    async def _serve(self, request: HttpRequest, response: Response) -> None:
        try:
            message = _message(request.body)
        except _Refused as refusal:
            return response.json({"jsonrpc": "2.0", "id": None, "error": refusal.error}, 400)
        if "id" not in message or "method" not in message:
            return response.send(202, b"")
        reply: Json = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            reply["result"] = await self._result(message["method"], message.get("params") or {})
            if reply["result"] is None:
                return response.drop()
        except _Refused as refusal:
            reply["error"] = refusal.error
        if self.keys.events:
            return response.send(
                200, f"event: message\ndata: {json.dumps(reply)}\n\n".encode(), EVENTS
            )
        return response.json(reply)

    async def _result(self, method: Any, params: Json) -> Json | None:
        """None if no reply is to be sent."""
        match method:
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
                return _page(self.keys, self.item.tools, params.get("cursor"))
            case "tools/call":
                if (tool := self.item.tool(params.get("name", ""))) is None:
                    raise _Refused(INVALID_PARAMS, f"Unknown tool: {params.get('name')}")
                arguments, lives = params.get("arguments") or {}, tool.name != self.keys.dies_in
                ran = await self.nemesis.call_tool(tool, arguments, returns=lives)
                return _outcome(self.keys, ran) if ran and lives else None
        raise _Refused(NO_METHOD, "Method not found")


def _message(body: bytes) -> Json:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise _Refused(PARSE_ERROR, "the body is not JSON") from None
    if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
        raise _Refused(INVALID_REQUEST, "the message and its params must be objects")
    return message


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
