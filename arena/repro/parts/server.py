"""The replay server: model, tools and approver."""

import contextlib
import json
import queue
import re
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .model import ReplayModel
from .record import Exchange, Json, Seen, call_ids

WIRES = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "messages"}


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def say(actor: str, text: str) -> None:
    print(f"  {actor:<7}{printable(text[:240])}\n", end="", flush=True)


class Replay(ThreadingHTTPServer):
    def __init__(self, scenario: Json) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.scenario, self.seen, self.model = scenario, Seen(scenario), ReplayModel(scenario)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.kills = list(scenario.get("kills", ()))
        self.rules = list(scenario.get("approvals", ()))
        self.tasks: dict[str, queue.Queue[Json]] = defaultdict(queue.Queue)
        self.reports: queue.Queue[Json] = queue.Queue()
        self.lock = threading.Lock()
        self.step = self.budget = self.racers = self.deaths = 0

    def ask_model(self, wire: str, request: Json) -> Json | None:
        with self.lock:
            exchange = Exchange(time.monotonic(), request, self.model.read(request))
            self.seen.exchanges.append(exchange)
            sent = request.get("messages") or request.get("input")
            say("sends", json.dumps(sent[-1] if sent and isinstance(sent, list) else sent))
            self.budget -= 1
            if self.budget < 0:
                self.reports.put({"stuck": "it went past the budget of model calls"})
                return None
            calls, results = call_ids(request)
            if set(calls) != set(results) and not request.get("previous_response_id"):
                problem = f"tool calls {calls} do not pair up with the results {results}"
                error = {"error": {"type": "invalid_request_error", "message": problem}}
                say("model", f"refuses the request, as providers do: {problem}")
                exchange.reply = {"status": 400, "refused": problem, "writes": [json.dumps(error)]}
                return exchange.reply
            reply = self.model.choose(wire, request, exchange.text)
            self.step = reply["step"]
        if self.kills_at("request"):
            return None
        exchange.reply = reply
        say("model", reply["about"])
        time.sleep(reply.get("seconds", 0))
        return None if self.kills_at("reply") else reply

    def run_tool(self, name: str, posted: Json) -> Json | None:
        tool, body, deaths = self.seen.tool(name), self.scenario["tools"][name], self.deaths
        if self.racers:  # A tool takes time, in which the other process makes its move.
            self.racers -= 1
            wait_until(lambda: self.racers <= 0 or not self.reports.empty(), 15)
        time.sleep(body.get("seconds", 0))
        if self.kills_at("call", name) or self.deaths > deaths:
            return None
        arguments, key = posted["arguments"], posted["call_id"]
        call = {"name": name, "turn": self.seen.turn, **posted, **tool_outcome(body, arguments)}
        with self.lock:
            keys = [each["call_id"] for each in self.seen.calls if each["name"] == name]
            if not (tool.get("idempotent") and key and key in keys):
                call["approved"] = list(self.seen.approved)
                self.seen.calls.append(call)
                kind = "EFFECT" if tool.get("effect") and "result" in call else "tool"
                say(kind, f"{name}({json.dumps(arguments)}), call id {key}")
        return None if self.kills_at("effect", name) or self.kills_at("result", name) else call

    def decide(self, call: Json) -> Json:
        def fits(rule: Json) -> bool:
            wanted = rule.get("arguments", {})
            forms = (wanted, wanted | rule.get("edit", {}))
            named = call["name"].endswith(rule.get("tool", ""))
            return named and any(form.items() <= call["arguments"].items() for form in forms)

        fitting = [rule for rule in self.scenario.get("approvals", ()) if fits(rule)]
        rule = next(filter(fits, self.rules), fitting[-1] if fitting else {"approve": False})
        if rule in self.rules:
            self.rules.remove(rule)
        arguments = call["arguments"] | rule.get("edit", {})
        verb = "approves" if rule["approve"] else "refuses"
        say("person", f"{verb} {call['name']}({json.dumps(arguments)})")
        allowed = arguments if rule["approve"] else None
        self.seen.approved.append(call | {"as": allowed, "turn": self.seen.turn})
        decision = {"id": call["id"], "approve": rule["approve"], "reason": rule.get("reason", "")}
        return decision | ({"arguments": arguments} if "edit" in rule else {})

    def kills_at(self, boundary: str, tool: str | None = None) -> bool:
        kill = self.kills[0] if self.kills else {}
        here = (kill.get("at"), kill.get("tool"), kill.get("step", self.step))
        if here != (boundary, tool, self.step):
            return False
        self.kills.pop(0)
        if "after" in kill:
            wait_until(lambda: any(call["name"] == kill["after"] for call in self.seen.calls))
        time.sleep(kill.get("hold", 0.25))  # Time for any write in the background to land.
        self.reports.put({"kill": kill})
        return True


def tool_outcome(body: Json, arguments: Json) -> Json:
    def argument(match: re.Match[str]) -> str:
        value = arguments.get(match[1], "")
        return value if isinstance(value, str) else json.dumps(value)

    for known, outcome in body.get("recorded", ()):
        if known == arguments:
            return dict(outcome)
    kind = "error" if "error" in body else "result"
    return {kind: re.sub(r"\{\{args\.([\w-]+)\}\}", argument, body[kind])}


def wait_until(condition: Any, seconds: float = 4) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Replay

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The other end may have been killed.
            super().handle()

    def do_POST(self) -> None:
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, replay = self.path.partition("?")[0], self.server
        route, _, name = path[1:].partition("/")
        if path in WIRES:
            return self.send(replay.ask_model(WIRES[path], posted))
        answer: Json | None = {}
        if route == "tools":
            answer = replay.run_tool(replay.scenario["task"]["tools"][int(name)]["name"], posted)
        elif route == "ask":
            answer = replay.decide(posted)
        elif route == "next":  # A worker reports, and waits for its next task.
            tasks = replay.tasks[name]
            replay.racers = max(0, replay.racers - 1)
            replay.reports.put(posted)
            answer = tasks.get()
        return self.send(None if answer is None else {"writes": [json.dumps(answer)]})

    def send(self, reply: Json | None) -> None:
        if reply is None:  # Stay silent until the process has been killed.
            self.rfile.read()
            return
        writes = [data.encode(errors="surrogateescape") for data in reply["writes"]]
        self.close_connection = reply.get("dropped", False)
        self.send_response(reply.get("status", 200))
        headers = {"Content-Type": "application/json", **reply.get("headers", {})}
        headers["Content-Length"] = str(sum(map(len, writes)) + self.close_connection)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for data in writes:
            self.wfile.write(data)
            time.sleep(reply.get("chunk_seconds", 0.002))

    def log_message(self, *_: Any) -> None:
        pass
