"""One call of a witnessed function. The other end is arena/endpoints/witness.py."""

from __future__ import annotations

import json
import socket
import sys
from typing import Any

from _arena_start import SETTINGS  # type: ignore[import-not-found]
from _arena_values import decoded, encoded, identity  # type: ignore[import-not-found]


class Call:
    def __init__(self, name: str, watched: bool, arguments: dict[str, Any]) -> None:
        self._asked = {"name": name, "watched": watched, "arguments": identity(arguments)}
        self._may_run = watched or SETTINGS["recording"]
        self._report_to = ""
        self.answered, self.result = True, None

    def returns(self, value: Any) -> Any:
        self.result = value
        return value

    def __enter__(self) -> Call:
        return self._told(_post("/function", self._asked))

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        if not self.answered:
            self._confirmed(_post(self._report_to, self._outcome(error)), error)

    async def __aenter__(self) -> Call:
        return self._told(await _post_aside("/function", self._asked))

    async def __aexit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        if not self.answered:
            self._confirmed(await _post_aside(self._report_to, self._outcome(error)), error)

    def _told(self, reply: dict[str, Any]) -> Call:
        if "run" in reply and self._may_run:
            self.answered, self._report_to = False, reply["run"]
        elif reply["raises"] is not None:
            raise _exception(reply["raises"])
        else:
            self.result = decoded(reply["result"])
        return self

    def _outcome(self, error: BaseException | None) -> dict[str, Any]:
        return {"result": encoded(self.result)} if error is None else {"raises": encoded(error)}

    def _confirmed(self, reply: dict[str, Any], error: BaseException | None) -> None:
        """A replay may lose the result of a function that really ran."""
        if error is None and reply["raises"] is not None:
            raise _exception(reply["raises"])


def _exception(raised: Any) -> BaseException:
    error = decoded(raised)
    return error if isinstance(error, BaseException) else ConnectionError(error)


async def _post_aside(path: str, message: dict[str, Any]) -> dict[str, Any]:
    """While a call is held, a server must go on with its other requests."""
    try:
        loop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, RuntimeError):
        return _post(path, message)
    reply: dict[str, Any] = await loop.run_in_executor(None, _post, path, message)
    return reply


def _post(path: str, message: dict[str, Any]) -> dict[str, Any]:
    """On a bare socket, which no proxy setting or instrumentation of the application's reaches."""
    body = json.dumps(message).encode()
    head = f"POST {SETTINGS['path']}{path} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", SETTINGS["port"]), None) as connection:
        connection.sendall(head.encode() + body)
        with connection.makefile("rb") as stream:
            answer = stream.read().partition(b"\r\n\r\n")[2]
    if not answer:
        raise ConnectionError("Arena did not answer for this function")
    reply: dict[str, Any] = json.loads(answer)
    return reply
