"""HTTP/1.1 posts on connections that stay open, as an SDK's do.

Not http.client, whose parsing of headers costs more than the rest of the loop. Its errors are kept.
"""

import select
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import IncompleteRead, RemoteDisconnected
from io import BufferedReader

_open: dict[str, list[tuple[socket.socket, BufferedReader]]] = {}


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    """With names in lower case."""
    body: Iterator[bytes]
    """As it arrives. It raises if the connection drops before its end."""


@contextmanager
def send(url: str, headers: dict[str, str], data: bytes, timeout: float) -> Iterator[Response]:
    _, _, host, path = url.split("/", 3)
    fields = {"Host": host, "Accept-Encoding": "identity", "Content-Length": len(data), **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    connection, stream = _connect(host, timeout)
    try:
        connection.sendall(f"POST /{path} HTTP/1.1\r\n{lines}\r\n".encode() + data)
        response = _response(stream)
        yield response
        list(response.body)  # Whatever is left must not be taken for the next response.
    except BaseException:
        stream.close()
        connection.close()
        raise
    if response.headers.get("connection", "").lower() != "close":
        _open[host].append((connection, stream))


def _connect(host: str, timeout: float) -> tuple[socket.socket, BufferedReader]:
    waiting = _open.setdefault(host, [])
    while True:
        try:
            connection, stream = waiting.pop()
        except IndexError:
            name, _, port = host.rpartition(":")
            connection = socket.create_connection((name, int(port)), timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection, connection.makefile("rb")
        # An idle connection has nothing to read, unless the server has closed it.
        if not select.select([connection], [], [], 0)[0]:
            connection.settimeout(timeout)
            return connection, stream


def _response(stream: BufferedReader) -> Response:
    if not (first := stream.readline()):
        raise RemoteDisconnected("Remote end closed connection without response")
    headers = {"connection": "close"} if first.startswith(b"HTTP/1.0") else {}
    while line := stream.readline().strip():
        name, _, value = line.decode("latin-1").partition(":")
        headers[name.lower()] = value.strip()
    if headers.get("transfer-encoding") == "chunked":
        body = _chunks(stream)
    elif "content-length" in headers:
        body = _exactly(stream, int(headers["content-length"]))
    else:
        body = iter(stream.read1, b"")
    return Response(int(first[9:12]), headers, body)


def _chunks(stream: BufferedReader) -> Iterator[bytes]:
    while line := stream.readline():
        size = int(line, 16)
        yield from _exactly(stream, size)
        stream.readline()
        if not size:
            return
    raise IncompleteRead(b"")


def _exactly(stream: BufferedReader, size: int) -> Iterator[bytes]:
    yield (data := stream.read(size))
    if len(data) < size:
        raise IncompleteRead(data, size - len(data))
