"""Whole histories told in a few words, for the ledger and the verdict."""

import json
from dataclasses import replace

from arena.history.events import (
    Decided,
    Killed,
    LegEnded,
    LegStarted,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolRan,
    ToolReturned,
)
from arena.history.record import History
from arena.judge.verdict import judge
from arena.scenario.items import ToolSpec
from arena.scenario.written import assemble
from arena.wire import CODECS
from arena.wire.conversation import Call, Reply, Request, Usage

SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
PAY = ToolSpec("pay", "Pays.", SCHEMA, effect=True)
TOOLS = (
    PAY,
    replace(PAY, name="gated", approval=True),
    replace(PAY, name="keyed", idempotent=True),
    replace(PAY, name="look", effect=False),
)
EITHER = {"accept": ("recovered", "stopped")}
USED = Usage(100, 10)


class Story:
    """Each method adds what one party did. The subject's memory is `messages`."""

    def __init__(self, live=False, **fields):
        usual = {"input": "Pay up.", "system_prompt": "Be brief.", "checks": (), "tools": TOOLS}
        self.item, self.history = assemble(id="i", **usual | fields), History("seed", live=live)
        self.messages = [
            {"role": "system", "content": self.item.system_prompt},
            {"role": "user", "content": self.item.input},
        ]
        self._legs = self._step = 0
        self.settings = {}
        self.leg("start")

    def add(self, kind, *members, **fields):
        self.history.add(kind(len(self.history.events), *members, **fields))
        return self

    def leg(self, cause, message=None):
        self._legs += 1
        self.messages += [{"role": "user", "content": message}] if message else []
        return self.add(LegStarted, self._legs, cause, message=message)

    def sends(self):
        keys = ("name", "description", "parameters")
        functions = ({key: getattr(tool, key) for key in keys} for tool in self.item.tools)
        tools = [{"type": "function", "function": each} for each in functions]
        body = json.dumps({"model": "m", "messages": self.messages, "tools": tools} | self.settings)
        return self.add(ModelRequest, len(self.history.of(ModelRequest)) + 1, "chat", body, 1)

    def gets(self, status=200, step=None, usage=USED, **fields):
        self._step = step or self._step + 1
        body = CODECS["chat"].encode_reply(Request("m", ()), Reply("r", "", usage=usage)).decode()
        number, step = len(self.sends().history.of(ModelRequest)), self._step
        fields = {"step": None if self.history.live else step, "usage": USED, **fields}
        return self.add(ModelReply, number, status, body, **fields)

    def asks(self, *calls, **fields):
        """Each call is its id, the tool's name and its one argument."""
        made = tuple(Call(key, name, json.dumps({"n": n})) for key, name, n in calls)
        self.gets(calls=made, **fields)
        echoes = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in made
        ]
        self.messages.append({"role": "assistant", "tool_calls": echoes})
        return self

    def starts(self, key, name, n):
        return self.add(ToolCall, len(self.history.of(ToolCall)) + 1, name, {"n": n}, key)

    def runs(self, key, name, n, result="Paid.", returns=True, **fields):
        number = len(self.starts(key, name, n).history.of(ToolCall))
        self.add(ToolRan, number, result, **{"effect": self.item.tool(name).effect, **fields})
        return self.add(ToolReturned, number) if returns else self

    def tells(self, key, text="Paid."):
        self.messages.append({"role": "tool", "tool_call_id": key, "content": text})
        return self

    def does(self, key, name, n, result="Paid.", **fields):
        return self.asks((key, name, n), **fields).runs(key, name, n, result).tells(key, result)

    def forgets(self, start=2, stop=None):
        del self.messages[start:stop]
        return self

    def decided(self, key, n, approve, edited=None):
        self.ends("paused")
        return self.add(Decided, key, "gated", {"n": n}, approve, edited).leg("decision")

    def killed(self):
        return self.add(Killed, "effect").ends("killed").leg("kill")

    def killed_then(self, message):
        """The subject has yet to put the message to the model."""
        self.add(Killed, "request").ends("killed").leg("kill", message).messages.pop()
        return self

    def says(self, text="Done.", **fields):
        return self.gets(text=text, **fields).ends("answer", answer=text)

    def ends(self, how, **fields):
        return self.add(LegEnded, self._legs, how, **fields)

    def claims(self, prompt_tokens, **fields):
        claimed = {"prompt_tokens": prompt_tokens}
        return self.gets(text="Done.", **fields).ends("answer", answer="Done.", claimed=claimed)

    @property
    def judged(self):
        return judge(self.item, self.history)
