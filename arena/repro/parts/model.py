"""Plays the replies. It knows no script: all that it needs is written beside each reply."""

import json
import re
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from . import rules, scenario

Data = dict[str, Any]
exchanges: list[SimpleNamespace] = []  # Each request to the model, with its reply.
user_messages: list[str] = []  # What the user has said since the task.
starts: list[int] = []  # How many exchanges there were at each call of the framework code.
decided: list[Data] = []  # The calls that the person was shown.


def walk(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from walk(member)


def holds(text: str, value: str) -> bool:
    """As it is, or as it reads inside a JSON or a Python string."""
    forms = (value, json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1])
    return any(form in text for form in forms)


def exchange_for(request: Data) -> SimpleNamespace:
    """Goes by what the request holds, so a fixed framework is led to the end of the script."""
    conversation = [request.get(key) for key in ("system", "instructions", "messages", "input")]
    if scenario.GEMINI:
        conversation += [request.get("systemInstruction"), request.get("contents")]
    if scenario.GEMINI or scenario.BEDROCK:  # A result may be data, with keys and numbers.
        blocks = [each for each in walk(conversation) if isinstance(each, dict)]
        data = [each[key] for each in blocks for key in ("response", "json") if key in each]
        conversation += [json.dumps(each, ensure_ascii=False) for each in data]
    text = "\n".join(part for part in walk(conversation) if isinstance(part, str))
    if scenario.RESPONSES and request.get("previous_response_id"):
        stored = (each for each in exchanges if request["previous_response_id"] in each.body)
        text = "".join(each.text + each.body for each in stored) + text
    ahead = scenario.REPLIES
    if scenario.ROLES:
        role = speaker(request, text)
        ahead = [each for each in ahead if each["role"] == role]
    if scenario.MESSAGES:
        heard = max((n for n, said in enumerate(user_messages, 1) if said in text), default=0)
        if scenario.TRIMS:  # The message may be gone, while a call of its turn still shows.
            ids = ((each["turn"], each.get("shown_by", [""])[0]) for each in ahead)
            heard = max([heard, *(n for n, mark in ids if mark[:5] == "call_" and mark in text)])
        turn = max(each["turn"] for each in ahead if each["turn"] <= heard)
        ahead = [each for each in ahead if each["turn"] == turn]
    if "shown_by" in scenario.reply_keys:
        for reply in ahead[:-1]:
            marks, before = reply.get("shown_by", ()), served(reply)
            if before and any(text.count(mark) > before[0].text.count(mark) for mark in marks):
                ahead = ahead[ahead.index(reply) + 1 :]
    if "when" in scenario.reply_keys:
        ahead = [each for each in ahead if fits(each.get("when", {}), request, text)] or ahead[-1:]
    if "times" in scenario.reply_keys:
        unspent = [each for each in ahead if len(served(each)) < each.get("times", sys.maxsize)]
        ahead = unspent or ahead[-1:]
    reply = ahead[0]
    if scenario.REFUSAL and is_unpaired(request):
        reply = scenario.REFUSAL
    if scenario.RULES:
        reply = rules.refusal_of(request) or reply
    body = reply["body"].replace("_try1", f"_try{len(served(reply)) + 1}")  # New ids each time.
    if scenario.MODEL_AFTER_PAUSE and decided and "body_after_pause" in reply:
        body = reply["body_after_pause"].replace("_try1", f"_try{len(served(reply)) + 1}")
    if scenario.MAY_LEAVE_CHAT and "input" in request and "body_on_responses" in reply:
        body = reply["body_on_responses"].replace("_try1", f"_try{len(served(reply)) + 1}")
    if "quotes" in scenario.reply_keys:
        for value in reply.get("quotes", ()):  # A model can pass on only what it has been told.
            body = body if value in text else body.replace(value, "MISSING")
    if scenario.MCP:
        for tool in (tool for page in scenario.MCP_PAGES.values() for tool in page["tools"]):
            body = body.replace(json.dumps(tool["name"]), json.dumps(name_in(request, tool)))
    if scenario.RENAMED:
        for new, old in scenario.RENAMED.items():
            if any(each["name"].endswith(new) for each in tools_in(request)):
                body = body.replace(f'{old}"', f'{new}"')
    if scenario.ROLES:
        return SimpleNamespace(request=request, text=text, reply=reply, body=body, role=role)
    return SimpleNamespace(request=request, text=text, reply=reply, body=body)


def speaker(request: Data, text: str) -> str:
    """A leader's prompt may quote its members' instructions, and the leader comes first."""
    system = [request.get(key) for key in ("system", "instructions", "systemInstruction")]
    parts = (each for each in walk(request) if isinstance(each, dict))
    system += [each for each in parts if each.get("role") in ("system", "developer")]
    prompt = "\n".join(each for each in walk(system) if isinstance(each, str))
    latest = max(scenario.ROLES, key=lambda role: text.rfind(scenario.ROLES[role]))
    return next((role for role, words in scenario.ROLES.items() if words in prompt), latest)


def tools_in(request: Data) -> list[Data]:
    parts = walk([request.get("tools"), request.get("toolConfig")])
    return [each for each in parts if isinstance(each, dict) and isinstance(each.get("name"), str)]


def name_in(request: Data, tool: Data) -> str:
    """MCP clients prefix and shorten names. As for a real model, the description is enough."""
    offers = tools_in(request)
    named = [each for each in offers if each["name"] == tool["name"]]
    described = [each for each in offers if tool["description"] in str(each.get("description"))]
    return str([*named, *described, tool][0]["name"])


def served(reply: Data) -> list[SimpleNamespace]:
    return [each for each in exchanges if each.reply is reply]


def fits(when: Data, request: Data, text: str) -> bool:
    return (
        all(holds(text, value) for value in when.get("sent", ()))
        and not any(holds(text, value) for value in when.get("unsent", ()))
        and when.get("model") in (None, request["model"])
    )


def is_unpaired(request: Data) -> bool:
    if scenario.GEMINI and "contents" in request:
        return False
    waiting: list[Any] = []
    if scenario.REFUSED_AFTER_STORING and (earlier := request.get("previous_response_id")):
        stored = "".join(each.body for each in exchanges if earlier in each.body)
        waiting = list(set(re.findall(r'"call_id": ?"([^"]*)"', stored)))
    for message in request.get("messages") or request["input"]:
        moves_on = "messages" in request  # Only the Responses API lets a result come late.
        for part in (each for each in walk(message) if isinstance(each, dict)):
            keys = ("tool_call_id", "tool_use_id", "call_id", "id")
            call_id = next((part[key] for key in keys if key in part), None)
            kind = part.get("type") or part.get("role")
            if kind in ("function", "function_call", "tool_use"):
                waiting, moves_on = [*waiting, call_id], False
            elif kind in ("tool", "function_call_output", "tool_result"):
                if call_id not in waiting:
                    return not request.get("previous_response_id")
                waiting.remove(call_id)
                moves_on = False
        if waiting and moves_on:
            break
    return bool(waiting)
