"""JSON posts to the harness, on a bare socket so that tools cost every framework the same."""

import json
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from io import BufferedReader
from typing import Any, TypeVar

T = TypeVar("T")

_idle: dict[str, list[tuple[socket.socket, BufferedReader]]] = {}
_encode = json.JSONEncoder(default=repr).encode


def post(url: str, payload: dict[str, Any]) -> dict[str, Any]:
    """Post once and wait for the reply. Never retried: a repeat could be a second effect."""
    _, _, host, path = url.split("/", 3)
    body = _encode(payload)
    request = f"POST /{path} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    pool = _idle.setdefault(host, [])
    try:
        connection, stream = pool.pop()
    except IndexError:
        name, _, port = host.partition(":")
        connection = socket.create_connection((name, int(port or 80)), timeout=None)
        stream = connection.makefile("rb")
    try:
        connection.sendall(request.encode())
        reply = _read_body(stream)
    except BaseException:
        stream.close()
        connection.close()
        raise
    pool.append((connection, stream))
    decoded: dict[str, Any] = json.loads(reply)
    return decoded


def in_thread(work: Callable[..., T], *arguments: Any) -> Future[T]:
    """Nothing ever joins the thread, so a call that is given up on holds nobody back."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work(*arguments))
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return done


def _read_body(stream: BufferedReader) -> bytes:
    length = 0
    while (line := stream.readline()) != b"\r\n":
        if not line:
            raise ConnectionError("the harness closed the connection")
        if line.lower().startswith(b"content-length:"):
            length = int(line.partition(b":")[2])
    return stream.read(length)
