"""What the client of a served agent sent and got, a line for each event."""

from collections.abc import Iterator
from typing import Any

from arena.features.served.readings import HttpReply
from arena.history.events import Event
from arena.history.record import History
from arena.judge.phrases import brief
from arena.wire.payload import Json, as_object, load

_FIRST = (
    "status",
    "state",
    "final",
    "append",
    "delta",
    "parts",
    "artifact",
    "artifacts",
    "message",
)
"""Members that say what happened. They go before the ids, so that a shortened line keeps them."""
_LONGEST = 2000


class ClientRequest(Event):
    """The harness, as the client of a served agent, sent this."""

    number: int
    turn: int
    """From 1, which is the item's `input`. The request for a card has 0."""
    method: str
    path: str
    body: str = ""

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        body = _parsed(self.body)
        if messages := as_object(body).get("messages"):
            body = {"messages": messages} | body
        shown = brief(body, _LONGEST) if body else ""
        if method := as_object(body).get("method"):
            shown = f"{method} {_shown(body['params'])}"
        yield "client", f"{self.method} {self.path} {shown}".strip()


class ServerReply(Event):
    """Recorded when its last byte had arrived."""

    number: int
    reply: HttpReply

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        reply = self.reply
        if reply.status:
            yield "server", f"HTTP {reply.status} {reply.content_type.partition(';')[0]}".strip()
        yield from (("server", f"  {_frame(_parsed(each))}") for each in reply.frames() if each)
        if not reply.whole:
            yield "server", "  (the reply had not ended)" if reply.status else "gives no HTTP reply"


def _frame(value: Any) -> str:
    if "jsonrpc" in as_object(value) and isinstance(value.get("result"), dict):
        value = value["result"]
    for label in ("type", "kind"):
        if isinstance(as_object(value).get(label), str):
            return f"{value.pop(label)} {_shown(value)}"
    return _shown(value)


def _shown(value: Any) -> str:
    return brief(_reordered(value), _LONGEST)


def _reordered(value: Any, depth: int = 4) -> Any:
    if not isinstance(value, dict) or not depth:
        return value
    ordered: Json = {key: value[key] for key in _FIRST if key in value} | value
    return {key: _reordered(member, depth - 1) for key, member in ordered.items()}


def _parsed(text: str) -> Any:
    try:
        return load(text)
    except ValueError:
        return text
