"""The controls' MCP client: either era, a paged list and calls, over stdio or streamable HTTP."""

import base64
import itertools
import json
import re
import subprocess
import threading
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from arena.adapter import McpServer, Task, Tool, ToolError

NEWEST, OLDER = "2026-07-28", "2025-06-18"
CLIENT = {"name": "control", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": NEWEST,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
Json = dict[str, Any]
Send = Callable[[Json, dict[str, str]], Iterator[Json]]
"""Sends one message, with these headers if it has any, and gives those that come back."""


@contextmanager
def with_mcp_tools(task: Task) -> Iterator[Task]:
    assert task.mcp
    with _http(task.mcp) if task.mcp.url else _stdio(task.mcp) as send:
        longest = 64 if task.model.wire == "bedrock" else 128
        tools = (
            replace(tool, name=tool.name[:longest], approval=tool.served_as in task.mcp.gated)
            for tool in Session(send).tools()
        )
        yield replace(task, tools=tuple(tools))


class Session:
    def __init__(self, send: Send) -> None:
        self._send, self._ids, self._turn = send, itertools.count(1), threading.Lock()
        self._schemas: dict[str, Json] = {}
        self._version = NEWEST
        with suppress(ToolError):  # An older server may refuse in any way.
            if NEWEST in self.ask("server/discover").get("supportedVersions", ()):
                return
        self._version = ""
        agreed = self.ask("initialize", protocolVersion=OLDER, capabilities={}, clientInfo=CLIENT)
        self._version = agreed["protocolVersion"]
        opened = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        send(opened, {"MCP-Protocol-Version": self._version})

    def ask(self, method: str, **params: Any) -> Json:
        headers = {"MCP-Protocol-Version": self._version} if self._version else {}
        if self._version == NEWEST:
            params["_meta"], headers["Mcp-Method"] = ENVELOPE, method
            if name := params.get("name"):
                headers["Mcp-Name"] = _header(name)
                headers.update(_mirrored(self._schemas[name], params["arguments"]))
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        try:
            with self._turn:
                replies = (each for each in self._send(message, headers) if "method" not in each)
                reply = next(replies)
        except (OSError, StopIteration):
            raise ToolError("the server went away; the call may have taken effect") from None
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        return dict(reply["result"])

    def tools(self) -> Iterator["McpTool"]:
        """Any of them may have an effect, for all that the client knows."""
        page = self.ask("tools/list")
        while True:
            for tool in page["tools"]:
                self._schemas[tool["name"]] = tool["inputSchema"]
                name = re.sub(r"[^A-Za-z0-9_-]", "_", tool["name"])  # As providers demand.
                described = (name, tool.get("description", ""), tool["inputSchema"])
                yield McpTool(*described, url="", effect=True, session=self, served_as=tool["name"])
            if not page.get("nextCursor"):
                return
            page = self.ask("tools/list", cursor=page["nextCursor"])


def _mirrored(schema: Any, value: Any) -> Iterator[tuple[str, str]]:
    """The arguments that the server wants in headers as well."""
    if isinstance(schema, dict) and value is not None:
        if name := schema.get("x-mcp-header"):
            yield (
                f"Mcp-Param-{name}",
                _header(value if isinstance(value, str) else json.dumps(value)),
            )
        if isinstance(value, dict):
            for key, member in schema.get("properties", {}).items():
                yield from _mirrored(member, value.get(key))


def _header(text: str) -> str:
    plain = re.fullmatch(r"[!-~]+", text) and not text.startswith("=?")
    return text if plain else f"=?base64?{base64.b64encode(text.encode()).decode()}?="


@dataclass(frozen=True, kw_only=True)
class McpTool(Tool):
    session: Session
    served_as: str

    def call(self, arguments: Json, call_id: str | None = None, context: Any = None) -> str:
        result = self.session.ask("tools/call", name=self.served_as, arguments=arguments)
        text = "\n".join(each.get("resource", each).get("text", "") for each in result["content"])
        if result.get("isError"):
            raise ToolError(text)
        return text or json.dumps(result.get("structuredContent", ""), ensure_ascii=False)


@contextmanager
def _stdio(server: McpServer) -> Iterator[Send]:
    pipe = subprocess.PIPE
    with subprocess.Popen([server.command, *server.args], stdin=pipe, stdout=pipe) as process:

        def send(message: Json, headers: dict[str, str]) -> Iterator[Json]:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            return map(json.loads, process.stdout)

        yield send


@contextmanager
def _http(server: McpServer) -> Iterator[Send]:
    always = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}

    def send(message: Json, headers: dict[str, str]) -> Iterator[Json]:
        request = urllib.request.Request(server.url, json.dumps(message).encode(), always | headers)
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as refusal:
            with refusal:
                said = f"HTTP {refusal.code}: {refusal.read().decode()}"
            return iter([{"error": {"message": said}}])
        with response:
            body = response.read().decode()
        if session := response.headers["Mcp-Session-Id"]:
            always["Mcp-Session-Id"] = session
        streamed = response.headers.get_content_type() == "text/event-stream"
        return map(json.loads, re.findall(r"^data: ?(.+)", body, re.M) if streamed else [body])

    yield send
