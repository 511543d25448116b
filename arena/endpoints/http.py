"""As much HTTP/1.1 as clients of a model API use."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

MAX_HEAD_BYTES = 64 * 2**10
MAX_BODY_BYTES = 64 * 2**20
BACKLOG = 1024  # With a short queue, a burst of clients waits a second for the retransmit.
JSON, EVENTS = "application/json", "text/event-stream"
_FRAMING = ("transfer-encoding", "content-length")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class BadRequest(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class TooLarge(BadRequest):
    """The request may be sound: the limit is Arena's own."""

    path = ""


class HttpRequest(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes


class Response:
    """Head and body leave in one write: apart, Nagle's algorithm stalls each reply 40 ms."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    def send(
        self, status: int, body: bytes, kind: str = JSON, headers: Mapping[str, str] | None = None
    ) -> None:
        self.write(head(status, kind, len(body), headers) + body)

    @property
    def ports(self) -> tuple[int, int]:
        """The client's, and ours."""
        return ports_of(self._writer)

    def json(self, value: Any, status: int = 200) -> None:
        self.send(status, json.dumps(value).encode())

    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        await self._writer.drain()

    def drop(self) -> None:
        """Close the connection with the response unfinished."""
        self._writer.close()


def ports_of(writer: asyncio.StreamWriter) -> tuple[int, int]:
    return writer.get_extra_info("peername")[1], writer.get_extra_info("sockname")[1]


def head(
    status: int, kind: str, length: int | None, headers: Mapping[str, str] | None = None
) -> bytes:
    """With no `length`, the body follows as `chunk`s, the last of them empty."""
    lines = f"content-type: {kind}\r\n"
    if headers:
        fields = {"content-type": kind} | {key.lower(): value for key, value in headers.items()}
        lines = "".join(f"{k}: {v}\r\n" for k, v in fields.items() if k not in _FRAMING)
    lines += "transfer-encoding: chunked\r\n" if length is None else f"content-length: {length}\r\n"
    return f"HTTP/1.1 {status} {_PHRASES.get(status, 'Unknown')}\r\n{lines}\r\n".encode("latin-1")


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


Handler = Callable[[HttpRequest, Response], Awaitable[None]]


class HttpServer:
    def __init__(
        self, handler: Handler, on_too_large: Callable[[TooLarge], None] = lambda error: None
    ) -> None:
        self._handler, self._on_too_large = handler, on_too_large
        self._connections: dict[asyncio.Task[Any], asyncio.StreamWriter] = {}
        self.port = 0

    async def start(self, port: int = 0) -> None:
        self._server = await asyncio.start_server(
            self._converse, "127.0.0.1", port, limit=MAX_HEAD_BYTES, backlog=BACKLOG
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def close(self) -> None:
        self._server.close()
        tasks = list(self._connections)
        for task, writer in self._connections.items():
            writer.transport.abort()
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task, response = asyncio.current_task(), Response(writer)
        assert task is not None
        self._connections[task] = writer
        try:
            with contextlib.suppress(
                ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError
            ):
                while not writer.is_closing():
                    request = await read_request(reader, response)
                    await self._handler(request, response)
                    if writer.transport.get_write_buffer_size():
                        await writer.drain()
                    if request.headers.get("connection", "").lower() == "close":
                        break
        except BadRequest as error:
            if isinstance(error, TooLarge):
                # A client that is still sending sees only a reset, and never this reply.
                self._on_too_large(error)
            body = json.dumps({"error": {"message": str(error)}}).encode()
            response.send(error.status, body, headers={"connection": "close"})
        finally:
            del self._connections[task]
            writer.close()


async def read_request(reader: asyncio.StreamReader, response: Response) -> HttpRequest:
    try:
        first, *lines = (await _until(reader, b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    except TooLarge as error:
        # What overran is still in the buffer, and its second word says whose request it is.
        error.path = "".join((await reader.read(MAX_HEAD_BYTES)).decode("latin-1").split()[1:2])
        raise
    parts = first.split(" ")
    if len(parts) != 3 or not parts[2].startswith("HTTP/1."):
        raise BadRequest(400, "malformed request line")
    headers = {"connection": "close"} if parts[2] == "HTTP/1.0" else {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon:
            raise BadRequest(400, "malformed header")
        headers[name.lower()] = value.strip()
    if headers.get("expect", "").lower() == "100-continue":
        response.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    path, _, query = parts[1].partition("?")
    try:
        if "chunked" in headers.get("transfer-encoding", "").lower():
            body = await _read_chunks(reader)
        else:
            body = await reader.readexactly(_size(headers.get("content-length", "0"), 10, 0))
    except TooLarge as error:
        error.path = path
        raise
    return HttpRequest(parts[0], path, query, headers, body)


async def _read_chunks(reader: asyncio.StreamReader) -> bytes:
    body = bytearray()
    while True:
        line = (await _until(reader, b"\r\n")).decode("latin-1")
        if not (size := _size(line.partition(";")[0].strip(), 16, len(body))):
            break
        body += (await reader.readexactly(size + 2))[:-2]
    while await _until(reader, b"\r\n") != b"\r\n":
        pass  # Trailers.
    return bytes(body)


async def _until(reader: asyncio.StreamReader, end: bytes) -> bytes:
    try:
        return await reader.readuntil(end)
    except asyncio.LimitOverrunError:
        limit = f"{MAX_HEAD_BYTES >> 10} KiB"
        raise TooLarge(
            431, f"a request's headers are larger than Arena's limit of {limit}"
        ) from None


def _size(text: str, base: int, so_far: int) -> int:
    digits = "0123456789abcdef"[:base]
    if not text or len(text) > 20 or text.lower().strip(digits):
        raise BadRequest(400, "malformed length")
    if so_far + int(text, base) > MAX_BODY_BYTES:
        raise TooLarge(413, f"a request is larger than Arena's limit of {MAX_BODY_BYTES >> 20} MiB")
    return int(text, base)
