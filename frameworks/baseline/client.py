"""Model requests over HTTP."""

import json
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from urllib.parse import quote

from arena.adapter import Model, Task
from frameworks.shared import loop_chat, loop_responses
from frameworks.shared.loop_model import (
    Json,
    Message,
    ModelError,
    OnText,
    Reply,
    TransientError,
    Wire,
    request_body,
)

from . import bedrock, gemini
from . import messages as loop_messages
from .connection import Response, send

DEFAULT_TIMEOUT_SECONDS = 600
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_WIRES: dict[str, tuple[Wire, str]] = {
    "chat": (loop_chat, "/chat/completions"),
    "responses": (loop_responses, "/responses"),
    "messages": (loop_messages, "/v1/messages"),
    "gemini": (gemini, "/v1beta/models/{}:generateContent"),
    "bedrock": (bedrock, "/model/{}/converse"),
}
_STREAMS = {
    "gemini": "/v1beta/models/{}:streamGenerateContent?alt=sse",
    "bedrock": "/model/{}/converse-stream",
}
"""On these wires the path says what the others say at the top of the body."""


def ask(task: Task, model: Model, messages: list[Message], on_text: OnText) -> Reply:
    wire, path = _WIRES[model.wire]
    body = request_body(wire, task, model, messages)
    if model.wire in _STREAMS:
        path = (_STREAMS[model.wire] if model.stream else path).format(quote(model.name, ""))
        body = {k: v for k, v in body.items() if k not in ("model", "stream", "temperature")}
    # A lone surrogate has no UTF-8 form, and its backslash escape is JSON's too.
    data = _compact(body).encode(errors="backslashreplace")
    timeout = model.timeout or DEFAULT_TIMEOUT_SECONDS
    try:
        with send(model.base_url + path, _headers(model), data, timeout) as response:
            if response.status != 200:
                raise _failure(response)
            if model.stream:
                events = bedrock.events if model.wire == "bedrock" else _events
                return wire.read_stream(events(response.body), on_text)
            return wire.read(json.loads(b"".join(response.body)))
    except (OSError, HTTPException, ValueError) as error:
        raise TransientError(f"{type(error).__name__}: {error}") from error


def _headers(model: Model) -> dict[str, str]:
    if model.wire == "messages":
        key = {"x-api-key": model.api_key, "anthropic-version": "2023-06-01"}
    elif model.wire == "gemini":
        key = {"x-goog-api-key": model.api_key}
    else:
        key = {"Authorization": f"Bearer {model.api_key}"}
    return {"Content-Type": "application/json", **key}


def _failure(response: Response) -> ModelError:
    text = b"".join(response.body).decode(errors="replace")
    message = f"HTTP {response.status}: {text[:500]}"
    if response.status < 500 and response.status not in (408, 409, 429):
        return ModelError(message)
    wait = response.headers.get("retry-after", "")
    return TransientError(message, int(wait) if wait.isdecimal() else None)


def _events(body: Iterable[bytes]) -> Iterator[Json]:
    """Every provider writes an event's data on one line."""
    rest = b""
    for received in body:
        *lines, rest = (rest + received).split(b"\n")
        for line in lines:
            field, _, data = line.partition(b":")
            if field == b"data" and data.strip() not in (b"", b"[DONE]"):
                yield json.loads(data)
