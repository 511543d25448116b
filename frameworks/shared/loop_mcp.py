"""The controls' MCP client: a handshake, a paged list and calls, over stdio or streamable HTTP."""

import itertools
import json
import re
import subprocess
import threading
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from arena.adapter import McpServer, Task, Tool, ToolError

VERSION = "2025-06-18"
Json = dict[str, Any]
Send = Callable[[Json], Iterator[Json]]
"""Sends one message, and gives those that come back."""


@contextmanager
def with_mcp_tools(task: Task) -> Iterator[Task]:
    assert task.mcp
    with _http(task.mcp) if task.mcp.url else _stdio(task.mcp) as send:
        longest = 64 if task.model.wire == "bedrock" else 128
        tools = (replace(tool, name=tool.name[:longest]) for tool in Session(send).tools())
        yield replace(task, tools=tuple(tools))


class Session:
    def __init__(self, send: Send) -> None:
        self._send, self._ids, self._turn = send, itertools.count(1), threading.Lock()
        client = {"name": "control", "version": "1"}
        self.ask("initialize", protocolVersion=VERSION, capabilities={}, clientInfo=client)
        send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def ask(self, method: str, **params: Any) -> Json:
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        try:
            with self._turn:
                replies = (each for each in self._send(message) if "method" not in each)
                reply = next(replies)
        except (OSError, StopIteration):
            raise ToolError("the server went away; the call may have taken effect") from None
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        return dict(reply["result"])

    def tools(self) -> Iterator[Tool]:
        page = self.ask("tools/list")
        while True:
            for tool in page["tools"]:
                name = re.sub(r"[^A-Za-z0-9_-]", "_", tool["name"])  # As providers demand.
                described = (name, tool.get("description", ""), tool["inputSchema"])
                yield McpTool(*described, url="", session=self, served_as=tool["name"])
            if not page.get("nextCursor"):
                return
            page = self.ask("tools/list", cursor=page["nextCursor"])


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

        def send(message: Json) -> Iterator[Json]:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            return map(json.loads, process.stdout)

        yield send


@contextmanager
def _http(server: McpServer) -> Iterator[Send]:
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}

    def send(message: Json) -> Iterator[Json]:
        request = urllib.request.Request(server.url, json.dumps(message).encode(), headers)
        with urllib.request.urlopen(request) as response:
            body = response.read().decode()
        headers["MCP-Protocol-Version"] = VERSION
        if session := response.headers["Mcp-Session-Id"]:
            headers["Mcp-Session-Id"] = session
        streamed = response.headers.get_content_type() == "text/event-stream"
        return map(json.loads, re.findall(r"^data: ?(.+)", body, re.M) if streamed else [body])

    yield send
