"""Model requests over http.client."""

import json
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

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

from . import messages as loop_messages

DEFAULT_TIMEOUT_SECONDS = 600
_WIRES: dict[str, tuple[Wire, str]] = {
    "chat": (loop_chat, "/chat/completions"),
    "responses": (loop_responses, "/responses"),
    "messages": (loop_messages, "/v1/messages"),
}


class Client:
    """Keeps a connection to each server for the length of one task."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._connections: dict[str, HTTPConnection] = {}

    def ask(self, model: Model, messages: list[Message], on_text: OnText) -> Reply:
        wire, path = _WIRES[model.wire]
        body = request_body(wire, self._task, model, messages)
        try:
            response = self._post(model, path, body)
            if model.stream:
                return wire.read_stream(_events(response), on_text)
            return wire.read(json.loads(response.read()))
        except ModelError:
            self.close()
            raise
        except (OSError, HTTPException, ValueError) as error:
            self.close()
            raise TransientError(f"{type(error).__name__}: {error}") from error

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _post(self, model: Model, path: str, body: Json) -> HTTPResponse:
        url = urlsplit(model.base_url)
        if url.netloc not in self._connections:
            kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
            timeout = model.timeout or DEFAULT_TIMEOUT_SECONDS
            self._connections[url.netloc] = kind(url.netloc, timeout=timeout)
        connection = self._connections[url.netloc]
        # A lone surrogate has no UTF-8 form, and its backslash escape is JSON's too.
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        data = text.encode(errors="backslashreplace")
        connection.request("POST", url.path + path, data, _headers(model))
        response = connection.getresponse()
        if response.status != 200:
            raise _failure(response)
        return response


def _headers(model: Model) -> dict[str, str]:
    if model.wire == "messages":
        key = {"x-api-key": model.api_key, "anthropic-version": "2023-06-01"}
    else:
        key = {"Authorization": f"Bearer {model.api_key}"}
    return {"Content-Type": "application/json", **key}


def _failure(response: HTTPResponse) -> ModelError:
    message = f"HTTP {response.status}: {response.read().decode(errors='replace')[:500]}"
    if response.status < 500 and response.status not in (408, 409, 429):
        return ModelError(message)
    wait = response.getheader("Retry-After", "")
    return TransientError(message, int(wait) if wait.isdecimal() else None)


def _events(response: HTTPResponse) -> Iterator[Json]:
    """Every provider writes an event's data on one line."""
    rest = b""
    # Not `for line in response`, which takes a dropped connection for the end of the body.
    while received := response.read1():
        *lines, rest = (rest + received).split(b"\n")
        for line in lines:
            field, _, data = line.partition(b":")
            if field == b"data" and data.strip() not in (b"", b"[DONE]"):
                yield json.loads(data)
    response.close()
