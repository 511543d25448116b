"""What the client of a served agent sent and got, a line for each event."""

from collections.abc import Iterator
from typing import Any

from arena.features.served.readings import HttpReply
from arena.history.events import ClientRequest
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


def request_line(request: ClientRequest) -> str:
    body = _parsed(request.body)
    if method := as_object(body).get("method"):
        return f"{request.method} {request.path} {method} {_shown(body['params'])}"
    if messages := as_object(body).get("messages"):
        body = {"messages": messages} | body
    return f"{request.method} {request.path} {brief(body, _LONGEST) if body else ''}".strip()


def reply_lines(reply: HttpReply) -> Iterator[str]:
    if reply.status:
        yield f"HTTP {reply.status} {reply.content_type.partition(';')[0]}".strip()
    yield from (f"  {_frame(_parsed(frame))}" for frame in reply.frames() if frame)
    if not reply.whole:
        yield "  (the reply had not ended)" if reply.status else "gives no HTTP reply"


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
