"""Stands in for `arena.adapter`, and calls the framework code."""

import asyncio
import contextlib
import json
import os
import sys
import traceback
from dataclasses import asdict, is_dataclass, make_dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from arena.adapter import cancellation
from arena.adapter.facilities import Compaction, McpServer
from arena.adapter.rule import Rule
from arena.adapter.tool import ToolError

from . import scenario
from .model import Data

runner = asyncio.Runner()
Model = make_dataclass("Model", ["base_url", *scenario.TASK["model"]])
Answer = make_dataclass("Answer", ["value", ("usage", Any, None)])
Usage = make_dataclass(
    "Usage", ["prompt_tokens", "completion_tokens", ("cached_tokens", Any, None)]
)
Paused = make_dataclass("Paused", ["calls"])
Pending = make_dataclass("Pending", ["id", "name", "arguments"])
Decision = make_dataclass(
    "Decision", ["id", "approve", ("arguments", Any, None), ("reason", str, "")]
)
Role = make_dataclass("Role", ["name", "description", "instructions", ("tools", Any, ())])
Team = make_dataclass("Team", ["style", "roles"])


def only_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    host = arguments[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else None
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host not in ("127.0.0.1", b"127.0.0.1", "::1", "localhost", None):
        raise PermissionError(f"this reproduction makes no connection to {host}")


def post(path: str, payload: Data) -> Any:
    body = json.dumps(payload, default=repr).encode()
    return json.load(urlopen(os.environ["REPLAY_URL"] + path, body))


class Tool(make_dataclass("Fields", scenario.TOOL_FIELDS, frozen=True)):  # type: ignore[misc]
    def call(self, arguments: Any, call_id: str | None = None, context: Any = None) -> Any:
        call = {"name": self.name, "arguments": arguments, "call_id": call_id, "context": context}
        reply = post("/tool", call)
        if scenario.CANCEL_RIDES and reply.get("cancel"):
            cancellation.cancel_now()
        if scenario.TOOLS_FAIL and reply.get("fails"):
            raise ToolError(reply["result"])
        return reply["result"]

    if "acall" in scenario.words and scenario.CANCEL_RIDES:

        async def acall(self, arguments: Any, call_id: Any = None, context: Any = None) -> Any:
            call = {"name": self.name, "arguments": arguments, "call_id": call_id}
            reply = await asyncio.to_thread(post, "/tool", call | {"context": context})
            if reply.get("cancel"):
                await cancellation.cancel_soon()
            if scenario.TOOLS_FAIL and reply.get("fails"):
                raise ToolError(reply["result"])
            return reply["result"]

    elif "acall" in scenario.words:

        async def acall(self, *arguments: Any, **named: Any) -> Any:  # type: ignore[misc]
            return await asyncio.to_thread(self.call, *arguments, **named)


class Task(make_dataclass("Fields", [*scenario.TASK, "state_dir"])):  # type: ignore[misc]
    """What the framework code is given."""

    if "ask" in scenario.words:

        def ask(self, call: Any) -> Any:
            return Decision(**post("/ask", asdict(call)))

    if "first_text" in scenario.words:

        def first_text(self) -> None: ...

    if "on_cancel" in scenario.words:

        def on_cancel(self, stop: Any) -> Any:
            if scenario.CANCEL:
                return cancellation.listening("/cancel", stop)
            return contextlib.nullcontext()


def with_team(task: Task) -> None:
    named = {tool.name: tool for tool in task.tools}
    roles = (each | {"tools": tuple(map(named.get, each["tools"]))} for each in task.team["roles"])
    task.team = Team(task.team["style"], tuple(Role(**each) for each in roles))


def as_json(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def attempt(changes: Data) -> Data:
    """Calls the framework code, and says how that ended."""
    task = Task(**scenario.TASK | changes, state_dir=Path(os.environ["HOME"], "state"))
    if "state_dir" in scenario.words:
        task.state_dir.mkdir(exist_ok=True)
    if scenario.GEMINI or scenario.BEDROCK:
        url = os.environ["REPLAY_URL"] + "/v1" * (task.model["wire"] in ("chat", "responses"))
    else:
        url = os.environ["REPLAY_URL"] + ("" if task.model["wire"] == "messages" else "/v1")
    task.model, task.tools = Model(url, **task.model), tuple(Tool(**each) for each in task.tools)
    if "fallback" in scenario.words:
        task.fallback = task.fallback and Model(url, **task.fallback)
    if "needs" in scenario.words:
        task.needs = frozenset(task.needs)
    if "team" in scenario.given:
        with_team(task)
    if "mcp" in scenario.given:
        address = os.environ["REPLAY_URL"] + "/mcp"
        if scenario.MCP == "stdio":
            itself = ["-I", "-S", __file__, "--mcp", address]
            task.mcp = McpServer(command=sys.executable, args=itself, **task.mcp)
        else:
            task.mcp = McpServer(address, **task.mcp)
    if "rules" in scenario.given:
        task.rules = tuple(Rule(**each) for each in task.rules)
    if "compaction" in scenario.given:
        task.compaction = Compaction(**task.compaction)
    if scenario.GATED:
        task.decisions = tuple(Decision(**each) for each in task.decisions)
    try:
        result = runner.run(scenario.perform(task)) if scenario.ASYNC else scenario.perform(task)
        if scenario.GATED and hasattr(result, "calls"):
            return {"paused": [asdict(each) for each in result.calls]}
        answer = json.loads(json.dumps(result.value, default=as_json if scenario.TYPED else str))
        if scenario.COUNTS_TOKENS:
            return {"answer": answer, "usage": result.usage and asdict(result.usage)}
        return {"answer": answer}
    except (Exception, BaseExceptionGroup, asyncio.CancelledError) as error:
        if scenario.GROUPS_ERRORS:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
        return {"error": f"{type(error).__name__}: {error}", "trace": traceback.format_exc(-4)}


def work(parent: Connection) -> None:
    for output in () if "--verbose" in sys.argv else (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    parent.send({"loaded": True})
    with contextlib.suppress(EOFError):
        while True:
            if scenario.CANCEL:  # As in a server, what a cancelled run has left behind runs on.
                parent.send(attempt(runner.run(asyncio.to_thread(parent.recv))))
            else:
                parent.send(attempt(parent.recv()))
