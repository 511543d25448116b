"""The controls behind a hand-written server, for A2A 0.3 and 1.0 and for AG-UI."""

import json
import threading
from collections.abc import Iterator
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

from arena.adapter import Serving, Stopped, Task, Tool
from frameworks.shared.loop_agent import loop_for
from frameworks.shared.loop_model import Ask, Call, Json, Message, ModelError


class Agent:
    def __init__(self, task: Task, ask: Ask) -> None:
        self.task, self._ask = task, ask
        self.contexts: dict[str, list[Message]] = {}

    def advance(self, messages: list[Message], *client_tools: Tool) -> None:
        task = replace(self.task, tools=(*self.task.tools, *client_tools))
        loop = loop_for(task, self._ask)
        loop.messages = messages
        loop.run()

    def card(self, url: str) -> Json:
        skill = {"id": "help", "name": "Help", "description": "Answers.", "tags": ["help"]}
        return {
            "name": "Assistant",
            "description": "Does what it is asked.",
            "version": "1",
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "capabilities": {"streaming": True},
            "skills": [skill],
            "url": url,
            "protocolVersion": "0.3.0",
            "preferredTransport": "JSONRPC",
            "supportedInterfaces": [
                {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            ],
        }

    def a2a(self, request: Json) -> Json:
        """A message is answered by a message, with no task. That is a whole stream, too."""
        said, envelope = request["params"]["message"], {"jsonrpc": "2.0", "id": request["id"]}
        context = said.get("contextId") or uuid4().hex
        messages = self.contexts.setdefault(context, [])
        messages.append(Message("user", "".join(part["text"] for part in said["parts"])))
        try:
            self.advance(messages)
        except (ModelError, Stopped) as error:
            return envelope | {"error": {"code": -32603, "message": str(error)}}
        reply, part = {"messageId": uuid4().hex, "contextId": context}, {"text": messages[-1].text}
        if said["role"] == "ROLE_USER":
            return envelope | {
                "result": {"message": {**reply, "role": "ROLE_AGENT", "parts": [part]}}
            }
        old = {"kind": "message", "role": "agent", "parts": [part | {"kind": "text"}]}
        return envelope | {"result": reply | old}

    def ag_ui(self, run: Json) -> Iterator[Json]:
        ids = {"threadId": run["threadId"], "runId": run["runId"]}
        yield {"type": "RUN_STARTED", **ids}
        messages = _conversation(run["messages"])
        known = len(messages)
        try:
            # The loop stops short of a gated tool, which is what a client's tool needs.
            self.advance(messages, *(Tool(**each, url="", approval=True) for each in run["tools"]))
        except (ModelError, Stopped) as error:
            yield {"type": "RUN_ERROR", "message": str(error)}
            return
        for message in messages[known:]:
            yield from _events(message)
        yield {"type": "RUN_FINISHED", **ids}


def _conversation(sent: list[Json]) -> list[Message]:
    results = {each["toolCallId"]: each["content"] for each in sent if each["role"] == "tool"}
    return [
        Message(
            each["role"],
            each.get("content") or "",
            [
                Call(c["id"], **c["function"], result=results[c["id"]])
                for c in each.get("toolCalls", ())
            ],
        )
        for each in sent
        if each["role"] != "tool"
    ]


def _events(message: Message) -> Iterator[Json]:
    if message.text:
        yield {"type": "TEXT_MESSAGE_CHUNK", "messageId": uuid4().hex, "delta": message.text}
    for call in message.calls:
        named = {"toolCallId": call.id}
        yield {
            "type": "TOOL_CALL_CHUNK",
            **named,
            "toolCallName": call.name,
            "delta": call.arguments,
        }
        if call.result is not None:
            yield {
                "type": "TOOL_CALL_RESULT",
                **named,
                "messageId": uuid4().hex,
                "content": call.result,
            }


def serve(agent: Agent) -> Serving:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._send("application/json", json.dumps(agent.card(url)))

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if request.get("method") not in (None, "message/stream", "SendStreamingMessage"):
                return self._send("application/json", json.dumps(agent.a2a(request)))
            events = [agent.a2a(request)] if "method" in request else agent.ag_ui(request)
            frames = (f"data: {json.dumps(event)}\n\n" for event in events)
            return self._send("text/event-stream", "".join(frames))

        def _send(self, kind: str, body: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return Serving(url)
