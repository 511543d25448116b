"""The tools as an MCP server, with a handshake or, as in the newest revision, without."""

import json

from arena.features.mcp.messages import NEWEST, VERSION, Refused, admit

from . import scenario, server
from .model import Data


def serve_mcp(message: Data, headers: dict[str, str] | None = None) -> Data:
    if "id" not in message or "method" not in message:
        return {"status": 202, "body": ""}
    method, params = message["method"], message.get("params") or {}
    reply = {"jsonrpc": "2.0", "id": message["id"]}
    if scenario.MCP_STRICT:
        try:
            is_newest = admit(message | {"params": params}, headers, tuple(scenario.MCP_SPOKEN))
        except Refused as refusal:
            server.say("mcp", f"refuses {method}: {refusal.error['message']}")
            return {"status": refusal.status, "body": json.dumps(reply | {"error": refusal.error})}
    else:
        revision = (params.get("_meta") or {}).get(VERSION)
        is_newest = revision == NEWEST and method != "initialize"
    result = mcp_result(method, params, is_newest)
    if method == "subscriptions/listen":  # Nothing ever changes here.
        agreed = {"_meta": {"io.modelcontextprotocol/subscriptionId": reply.pop("id")}}
        reply["method"] = "notifications/subscriptions/acknowledged"
        reply["params"] = agreed | {"notifications": {}}
        if scenario.MCP == "http":
            return as_event(reply) | {"stays_open": True}
    elif result is None:
        reply["error"] = {"code": -32601, "message": "Method not found"}
    else:
        reply["result"] = result | ({"resultType": "complete"} if is_newest else {})
    return as_event(reply) if scenario.MCP_EVENTS else {"body": json.dumps(reply)}


def mcp_result(method: str, params: Data, is_newest: bool) -> Data | None:
    uncached = {"ttlMs": 0, "cacheScope": "private"} if is_newest else {}
    offered: Data = {"capabilities": {"tools": {}}}
    if method == "server/discover" and is_newest:
        return {"supportedVersions": scenario.MCP_SPOKEN, **offered, **uncached}
    if method == "initialize":
        older, asked = [v for v in scenario.MCP_SPOKEN if v != NEWEST], params["protocolVersion"]
        offered["serverInfo"] = {"name": "arena", "version": "1"}
        return {"protocolVersion": asked if asked in older else older[0], **offered}
    if method == "tools/list":
        return scenario.MCP_PAGES[params.get("cursor")] | uncached
    if method == "tools/call" and params["name"] in scenario.TOOLS:
        call = {"name": params["name"], "arguments": params.get("arguments") or {}, "call_id": None}
        result: Data = server.run_tool(call)["result"]
        if scenario.MCP_DIES_IN and params["name"] in scenario.MCP_DIES_IN:
            server.say("mcp", "goes away before it replies")
            raise ConnectionAbortedError
        return result
    return {} if method == "ping" else None


def as_event(message: Data) -> Data:
    body = f"event: message\ndata: {json.dumps(message)}\n\n"
    return {"headers": {"Content-Type": "text/event-stream"}, "body": body}
