"""JSON posts to the harness, on a bare socket so that tools cost every framework the same."""

import json
import socket
from typing import Any
from urllib.parse import urlsplit

_idle: dict[str, list[socket.socket]] = {}


def post(url: str, payload: dict[str, Any]) -> dict[str, Any]:
    """Post once and wait for the reply. Never retried: a repeat could be a second effect."""
    target = urlsplit(url)
    body = json.dumps(payload, default=repr).encode()
    head = f"POST {target.path} HTTP/1.1\r\nHost: {target.netloc}\r\nContent-Length: {len(body)}"
    pool = _idle.setdefault(target.netloc, [])
    try:
        connection = pool.pop()
    except IndexError:
        connection = socket.create_connection((target.hostname, target.port or 80), timeout=None)
    try:
        connection.sendall(head.encode() + b"\r\n\r\n" + body)
        reply = _read_body(connection)
    except BaseException:
        connection.close()
        raise
    pool.append(connection)
    decoded: dict[str, Any] = json.loads(reply)
    return decoded


def _read_body(connection: socket.socket) -> bytes:
    length = 0
    with connection.makefile("rb") as stream:
        while (line := stream.readline()) != b"\r\n":
            if not line:
                raise ConnectionError("the harness closed the connection")
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        return stream.read(length)
