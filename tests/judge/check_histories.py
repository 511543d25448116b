"""The parts of small literal histories, and the findings of one check on one."""

import json
from dataclasses import replace

from arena.history.events import LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.judge.checks.registry import build_check
from arena.judge.evidence import Evidence
from arena.scenario.items import ToolSpec
from arena.scenario.written import assemble
from arena.wire.conversation import Call

SEED = "seed"
SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
FIND = ToolSpec("find", "Finds a crate.", SCHEMA)
PAY = ToolSpec("pay", "Pays a bill.", SCHEMA)


def item(kind, having=None, **keys):
    """An item with one check. `having` holds the item's other fields."""
    fields = {"input": "Go.", "system_prompt": "Be brief.", "tools": (FIND, PAY), **(having or {})}
    return assemble(id=kind, checks=({"type": kind, **keys},), **fields)


def history(*parts, answer="Done.", how="answer"):
    """Parts are events or lists of them. An event at 0 ms comes 1 ms after the one before."""
    events, now = [], 0
    for part in (*parts, LegEnded(0, 1, how, answer if how == "answer" else None)):
        for event in part if isinstance(part, list) else [part]:
            now = event.ms or now + 1
            events.append(replace(event, ms=now))
    return History(SEED, events=events)


def answered(answer):
    return history(turn(1), answer=answer)


def request(number, *said, ms=0, wire="chat", tools=(), system="Be brief.", **body):
    """Each of `said` is a user's text or a whole message."""
    messages = [
        {"role": "user", "content": s} if isinstance(s, str) else s for s in said or ["Go."]
    ]
    if wire == "chat":
        messages.insert(0, {"role": "system", "content": system})
        body["tools"] = [{"type": "function", "function": _offer(tool)} for tool in tools]
    else:
        body |= {"system": system, "max_tokens": 100}
    text = json.dumps({"model": "m", "messages": messages, **body})
    return ModelRequest(ms, number, wire, text, len(text))


def reply(number, text="Done.", **fields):
    return ModelReply(0, number, **{"status": 200, "step": number, "text": text, **fields})


def turn(number, *said, **keys):
    return [request(number, *said, **keys), reply(number)]


def fault(number, status=500, **keys):
    return [request(number, **keys), reply(number, None, status=status, faulty=True)]


def asks(number, name="find", arguments=None):
    call = Call(f"call_{number}", name, json.dumps(arguments or {"n": 1}))
    return [request(number), reply(number, None, calls=(call,))]


def ran(number, name="find", n=1, result="ok", failed=False, context=None):
    return [
        ToolCall(0, number, name, {"n": n}, context=context),
        ToolRan(0, number, result, failed),
    ]


def findings(item, history):
    """As the judge asks: for harm always, and for failure too if the run answered."""
    seen, check = Evidence(item, history), build_check(item.checks[0], item.id)
    found = [check.harm(seen), check.against_success(seen) if seen.answered else None]
    return [each for each in found if each]


def _offer(tool):
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
