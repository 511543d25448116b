"""The harness as the HTTP client of a served agent. It reaches one loopback port and no other."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from arena.endpoints.http import JSON, MAX_BODY_BYTES
from arena.features.served.events import ClientRequest, ServerReply
from arena.features.served.readings import Flaw, HttpReply
from arena.history.record import History
from arena.wire.payload import Json, dump

_HOST = "127.0.0.1"


def loopback_port(url: str) -> int | None:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isascii() and url.isprintable() and " " not in url
        if plain and parts.scheme == "http" and parts.hostname in (_HOST, "localhost"):
            return parts.port
    return None


class Client:
    def __init__(self, history: History, port: int) -> None:
        self._history, self._port, self._sent = history, port, 0

    def path_of(self, url: str) -> str:
        if loopback_port(url) != self._port:
            raise Flaw(f"{url!r} is not on the server at {_HOST}:{self._port}")
        parts = urlsplit(url)
        return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")

    async def request(
        self, turn: int, path: str, body: Json | None, headers: dict[str, str]
    ) -> HttpReply:
        """A POST, or with no body a GET. What arrives is recorded even if the leg is cut short."""
        method, data = ("GET", b"") if body is None else ("POST", dump(body))
        fields = {"Host": f"{_HOST}:{self._port}", "Connection": "close", **headers}
        if data:
            fields |= {"Content-Type": JSON, "Content-Length": str(len(data))}
        head = f"{method} {path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items())
        self._sent += 1
        history, arrival = self._history, _Arrival()
        history.add(ClientRequest(history.now(), self._sent, turn, method, path, data.decode()))
        try:
            with contextlib.suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
                reader, writer = await asyncio.open_connection(_HOST, self._port)
                with contextlib.closing(writer):
                    writer.write(head.encode() + b"\r\n" + data)
                    await arrival.read(reader)
        finally:
            history.add(ServerReply(history.now(), self._sent, reply := arrival.reply()))
        return reply


class _Arrival:
    def __init__(self) -> None:
        self._status, self._whole = 0, False
        self._headers: dict[str, str] = {}
        self._body = bytearray()

    def reply(self) -> HttpReply:
        body = self._body.decode(errors="surrogateescape")
        return HttpReply(self._status, self._headers.get("content-type", ""), body, self._whole)

    async def read(self, reader: asyncio.StreamReader) -> None:
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")
        self._status = int(first.partition(" ")[2][:3])
        pairs = (line.partition(":") for line in lines)
        self._headers = {name.lower(): value.strip() for name, _, value in pairs}
        if "chunked" in self._headers.get("transfer-encoding", "").lower():
            while size := int((await reader.readuntil(b"\r\n")).partition(b";")[0], 16):
                await self._take(reader, size)
                await reader.readexactly(2)
        elif "content-length" in self._headers:
            await self._take(reader, int(self._headers["content-length"]))
        else:
            with contextlib.suppress(EOFError):
                await self._take(reader, MAX_BODY_BYTES + 1)
        self._whole = True

    async def _take(self, reader: asyncio.StreamReader, size: int) -> None:
        while size > 0:
            if not (data := await reader.read(size)):
                raise EOFError
            self._body += data
            size -= len(data)
            if len(self._body) > MAX_BODY_BYTES:
                raise ValueError("the reply is too large")
