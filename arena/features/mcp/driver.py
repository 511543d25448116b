"""A trial's tools as an MCP server of both eras: streamable HTTP, without sessions."""

import json
import sys
from pathlib import Path

from arena import __version__
from arena.endpoints.http import EVENTS, HttpRequest, Response, chunk, head
from arena.features.mcp.keys import McpSpec
from arena.features.mcp.messages import (
    INVALID_PARAMS,
    META,
    NO_METHOD,
    OLDER,
    SPOKEN,
    Headers,
    Json,
    Refused,
    admit,
    check_mirrored,
    read_message,
)
from arena.features.mcp.results import outcome, page
from arena.run.driver import Driver
from arena.run.player import Player

PATH = "/mcp"
SERVER = {"name": "arena", "version": __version__}
OFFERED: Json = {"capabilities": {"tools": {}}}
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
"""Trials share a host and port, so no client may keep one's list for another."""
UNBUFFERED = {"x-accel-buffering": "no"}


class McpDriver(Driver[McpSpec]):
    def prepare(self, player: Player) -> None:
        url, relay = player.url + PATH, Path(__file__).with_name("mcp_stdio.py")
        over_stdio = {"command": sys.executable, "args": ["-I", "-S", str(relay), url]}
        server = {"url": url} if self.keys.transport == "http" else over_stdio
        gated = [tool.name for tool in self.item.tools if tool.approval and self.history.gated]
        player.task["mcp"] = {**server, "gated": gated}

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
        headers = request.headers if self.keys.transport == "http" else None
        reply: Json = {"jsonrpc": "2.0", "id": None}
        try:
            message = read_message(request.body, headers)
            if "id" not in message or "method" not in message:
                return response.send(202, b"")
            reply["id"] = message["id"]
            if not admit(message, headers, SPOKEN[self.keys.revisions]):
                reply["result"] = await self._older(message)
            elif message["method"] == "subscriptions/listen":
                return self._listen(message, response)
            else:
                reply["result"] = await self._newest(message, headers)
            if reply["result"] is None:
                return response.drop()
        except Refused as refusal:
            reply["error"] = refusal.error
            if refusal.status != 200:
                return response.json(reply, refusal.status)
        if self.keys.events:
            return response.send(200, _event(reply), EVENTS, UNBUFFERED)
        return response.json(reply)

    async def _older(self, request: Json) -> Json | None:
        """None if no reply is to be sent."""
        params = request["params"]
        match request["method"]:
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in OLDER else OLDER[0]
                return {"protocolVersion": agreed, **OFFERED, "serverInfo": SERVER}
            case "ping":
                return {}
            case "tools/list":
                return page(self.keys, self.item.tools, params.get("cursor"))
            case "tools/call":
                return await self._call(params)
        raise Refused(NO_METHOD, "Method not found", 200)

    async def _newest(self, request: Json, headers: Headers | None) -> Json | None:
        params = request["params"]
        result: Json | None
        match request["method"]:
            case "server/discover":
                result = {"supportedVersions": SPOKEN[self.keys.revisions], **OFFERED, **UNCACHED}
            case "tools/list":
                result = page(self.keys, self.item.tools, params.get("cursor")) | UNCACHED
            case "tools/call":
                result = await self._call(params, headers)
            case _:
                raise Refused(NO_METHOD, "Method not found", 404)
        return result and result | {
            "resultType": "complete",
            "_meta": {META + "serverInfo": SERVER},
        }

    async def _call(self, params: Json, mirrors: Headers | None = None) -> Json | None:
        if (tool := self.item.tool(params.get("name", ""))) is None:
            raise Refused(INVALID_PARAMS, f"Unknown tool: {params.get('name')}", 200)
        arguments, lives = params.get("arguments") or {}, tool.name != self.keys.dies_in
        if mirrors is not None:
            check_mirrored(tool.parameters, arguments, mirrors)
        ran = await self.nemesis.call_tool(tool, arguments, returns=lives)
        return outcome(self.keys, ran) if ran and lives else None

    def _listen(self, request: Json, response: Response) -> None:
        """Nothing ever changes here, so the stream promises nothing and stays open in silence."""
        if not isinstance(request["params"].get("notifications"), dict):
            raise Refused(INVALID_PARAMS, "params.notifications must be an object", 200)
        agreed = {"_meta": {META + "subscriptionId": request["id"]}, "notifications": {}}
        method = "notifications/subscriptions/acknowledged"
        notice = {"jsonrpc": "2.0", "method": method, "params": agreed}
        if self.keys.transport == "http":
            response.write(head(200, EVENTS, None, UNBUFFERED) + chunk(_event(notice)))
        else:
            response.json(notice)


def _event(message: Json) -> bytes:
    return f"event: message\ndata: {json.dumps(message)}\n\n".encode()
