"""Serves the model, the tools and the person, and kills at the points that the trial did."""

import contextlib
import json
import os
import re
import signal
import threading
import time
import zlib
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import unquote

from . import cancel, mcp, scenario
from .model import Data, decided, exchange_for, exchanges, user_messages

calls: list[Data] = []  # The tool calls that ran.
approved: list[Data] = []
processes: dict[Connection, Any] = {}  # Those under test, each by the pipe to it.
endings: list[Data] = []  # Of each call of the framework code.
kills_done: list[Data] = []
kills_due = list(scenario.KILLS)
racing, released = threading.Event(), threading.Event()


def say(actor: str, text: str) -> None:
    shown = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text[:300])
    print(f"  {actor:<10}{shown}\n", end="", flush=True)


def wait_until(condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


def kill() -> None:
    while processes:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(processes.popitem()[1].pid, signal.SIGKILL)


def reach(point: str, tool: str | None = None) -> None:
    """The run has come to a point at which it may be held or killed."""
    if scenario.RACE_AT and point == scenario.RACE_AT and racing.is_set():
        racing.clear()
        released.wait()
    if scenario.KILLS:
        due, step = next(iter(kills_due), {}), exchanges[-1].reply.get("step")
        if (due.get("at"), due.get("tool"), due.get("step", step)) == (point, tool, step):
            kills_due.pop(0)
            if scenario.KILL_WAITS and "after" in due:
                wait_until(lambda: any(call["name"] == due["after"] for call in calls), 4)
            time.sleep(due.get("hold", 0.25))  # Time for any write in the background to land.
            say("KILL", f"SIGKILL at the {point} of {tool or f'step {step}'}")
            kills_done.append(due)
            kill()
            raise ConnectionAbortedError


def ask_model(request: Data) -> Data:
    exchanges.append(exchange := exchange_for(request))
    if scenario.CANCEL:
        exchange.after_cancel = cancel.cancelled.is_set()
    if scenario.GEMINI:
        turns = request.get("contents") or request.get("messages") or request.get("input", ())
        say("sends", json.dumps(turns[-1:]))
    else:
        say("sends", json.dumps((request.get("messages") or request["input"])[-1:]))
    if len(exchanges) > scenario.MOST_REQUESTS:
        kill()
    if scenario.TIMED:
        exchange.time = time.monotonic()
    if scenario.KILLS or scenario.RACE_AT:
        reach("request")
    if scenario.CANCEL_AT == "request":
        cancel.cancel_at("request")
    if scenario.ROLES:
        say("model", f"{exchange.reply['about']} [as {exchange.role}]")
    else:
        say("model", exchange.reply["about"])
    if "seconds" in scenario.reply_keys:
        time.sleep(exchange.reply.get("seconds", 0))
    if scenario.KILLS:
        reach("reply")
    return {**exchange.reply, "body": exchange.body}


def run_tool(call: Data) -> Data:
    if scenario.RENAMED:
        call["name"] = scenario.RENAMED.get(call["name"], call["name"])
    name, arguments = call["name"], call["arguments"]
    tool = scenario.TOOLS[name]
    if "cases" in scenario.tool_keys:
        cases = (case for case in tool.get("cases", ()) if case["for"].items() <= arguments.items())
        tool = tool | next(cases, {})
    if scenario.CANCEL:
        call["after_cancel"] = cancel.cancelled.is_set() or cancel.reported.is_set()
    if scenario.KILLS or scenario.RACE_AT:
        reach("call", name)
    if scenario.CANCEL_AT == "call":
        cancel.cancel_at("call", name)
    if scenario.COUNTS_TURNS:
        call["turn"] = len(user_messages) + 1
    if "idempotent" in scenario.tool_keys:
        keys = [each["call_id"] for each in calls if each["name"] == name and each["call_id"]]
        if tool.get("idempotent") and call["call_id"] in keys:
            say("tool", f"{name} has seen the key {call['call_id']}, and does nothing")
            return tool
    calls.append(call)
    told = f"{name}({json.dumps(arguments)}), call id {call['call_id']}"
    say("EFFECT" if tool.get("effect") and not tool.get("fails") else "tool", told)
    if scenario.CALLS_OUTLIVE:  # Once the run has ended, there is nothing to wait for.
        before = len(endings), len(exchanges)
        wait_until(lambda: len(endings) > before[0], tool.get("seconds", 0))
        if scenario.NOTES_WAITS:
            call["awaited"] = before == (len(endings), len(exchanges))
    elif "seconds" in scenario.tool_keys:
        time.sleep(tool.get("seconds", 0))
    if scenario.KILLS or scenario.RACE_AT:
        reach("effect", name)
        reach("result", name)
    if scenario.CANCEL_RIDES:  # It rides on the result, so no request is in flight.
        return tool | {"cancel": cancel.cancel_at("result", name)}
    if scenario.CANCEL_AT == "result":
        cancel.cancel_at("result", name)
    return tool


def decide(pending: Data) -> Data:
    """The person's answer. A framework may have put a prefix on the tool's name."""
    name = max(filter(pending["name"].endswith, scenario.TOOLS), key=len, default="")
    if scenario.RENAMED:
        name = next((old for new, old in scenario.RENAMED.items() if new in pending["name"]), name)
    shown, fitting = pending["arguments"], []
    for rule in scenario.APPROVALS:
        wanted = rule.get("arguments", {})
        forms = (wanted, wanted | rule.get("edit", {}))
        if rule.get("tool", name) == name and any(each.items() <= shown.items() for each in forms):
            fitting.append(rule)
    unused = [each for each in fitting if "used" not in each]
    rule = (unused or fitting[-1:] or [{"approve": False, "reason": "Not approved."}])[0]
    rule["used"] = True
    edited = shown | rule["edit"] if "edit" in rule else None
    decided.append({"name": name, "arguments": shown, "turn": len(user_messages) + 1})
    if rule["approve"]:
        approved.append({"name": name, "arguments": edited or shown})
    verb = "approves" if rule["approve"] else "refuses"
    say("person", f"{verb} {name}({json.dumps(edited or shown)})")
    decision = {"id": pending["id"], "approve": rule["approve"], "arguments": edited}
    return decision | {"reason": rule.get("reason", "")}


def aws_frames(events: str) -> bytes:
    """The replies are written as server-sent events, and Bedrock sends binary frames."""
    frames = b""
    for kind, data in re.findall(r"event: (.*)\ndata: (.*)", events):
        names = {":message-type": "event", ":event-type": kind}
        head = "".join(f"{len(k):c}{k}\7\0{len(v):c}{v}" for k, v in names.items()).encode()
        rest = head + data.encode(errors="surrogateescape")
        frame = (len(rest) + 16).to_bytes(4) + len(head).to_bytes(4)
        frame += zlib.crc32(frame).to_bytes(4) + rest
        frames += frame + zlib.crc32(frame).to_bytes(4)
    return frames


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply: Data = {"body": "{}"}
        if scenario.GEMINI or scenario.BEDROCK:  # Their clients may ask for a count of tokens.
            reply["status"] = 404
        with contextlib.suppress(ConnectionError):  # The other end may have been killed.
            if re.fullmatch(r"/v1/(chat/completions|responses|messages)(\?.*)?", self.path):
                reply = ask_model(posted)
            elif scenario.GEMINI and "generatecontent" in self.path.lower():
                reply = ask_model(posted | {"model": re.split("[/:]", self.path)[3]})
            elif scenario.BEDROCK and "/converse" in self.path:
                reply = ask_model(posted | {"model": unquote(self.path.split("/")[2])})
            elif self.path == "/tool":
                reply = {"body": json.dumps(run_tool(posted))}
            elif scenario.MCP and self.path == "/mcp":
                if scenario.MCP_STRICT and scenario.MCP == "http":
                    reply = mcp.serve_mcp(posted, {k.lower(): v for k, v in self.headers.items()})
                else:
                    reply = mcp.serve_mcp(posted)
            elif scenario.CANCEL and not scenario.CANCEL_RIDES and self.path == "/cancel":
                reply = {"body": json.dumps({"cancel": cancel.cancelled.wait()})}
            elif scenario.GATED and self.path == "/ask":
                reply = {"body": json.dumps(decide(posted))}
            self.send_response_only(reply.get("status", 200))
            for header in ({"Content-Type": "application/json"} | reply.get("headers", {})).items():
                self.send_header(*header)
            self.end_headers()
            if scenario.BEDROCK_STREAMS and "amazon" in str(reply.get("headers")):
                for part in reply["body"].split("\0"):  # A zero ends each separate write.
                    self.wfile.write(aws_frames(part))
                    if scenario.CANCEL_AT == "reply" and "step" in reply:
                        cancel.cancel_at("reply")
                    time.sleep(reply.get("pause", 0))
            elif "pause" in scenario.reply_keys:
                for part in reply["body"].split("\0"):  # A zero ends each separate write.
                    self.wfile.write(part.encode(errors="surrogateescape"))
                    if scenario.CANCEL_AT == "reply" and "step" in reply:
                        cancel.cancel_at("reply")
                    time.sleep(reply.get("pause", 0))
            else:
                self.wfile.write(reply["body"].encode(errors="surrogateescape"))
            if scenario.MCP == "http" and reply.get("stays_open"):
                self.rfile.read()

    if scenario.MCP == "http":

        def do_GET(self) -> None:
            self.send_response_only(405)  # The MCP server has no stream of its own.
            self.end_headers()
