"""Small literal histories on the Chat Completions wire."""

import json

from arena.history.events import LegEnded, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.judge import verdict
from arena.judge.evidence import Evidence
from arena.scenario.written import assemble


def request(number, *texts, system="Be brief.", tools=None):
    """`tools` maps each name to its schema."""
    messages = [{"role": "system", "content": system}]
    messages += [{"role": "user", "content": text} for text in texts]
    offered = [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name, schema in (tools or {}).items()
    ]
    body = json.dumps({"model": "m", "messages": messages, "tools": offered})
    return ModelRequest(number, number, "chat", body, len(body))


def ran(result, number=1, start=0, end=1):
    return [ToolCall(start, number, "find", {}), ToolRan(end, number, result)]


def judge(item, history):
    """By the item's checks alone: these histories hold only what a check looks at."""
    return ChecksAlone(Evidence(item, history)).judge()


class ChecksAlone(verdict.Inquiry):
    def ask_invariants(self):
        pass


def judged(check, events, answer="Done.", **fields):
    item = assemble(
        id="i", **{"input": "Go.", "system_prompt": "Be brief.", **fields}, checks=(check,)
    )
    return judge(item, History("seed", events=[*events, LegEnded(9000, 1, "answer", answer)]))
