"""The endpoints' HTTP, over real sockets."""

import asyncio
import json
import random
import socket

import pytest

from arena.endpoints.http import BACKLOG, HttpServer, Response
from arena.endpoints.routes import Endpoints

MODELS = b"GET /v1/models HTTP/1.1\r\nConnection: close\r\n\r\n"


def against(server, scenario):
    async def main():
        problems = []
        asyncio.get_running_loop().set_exception_handler(
            lambda _, context: problems.append(context)
        )
        await server.start()
        try:
            return await scenario(server.port)
        finally:
            await server.close()
            assert problems == []

    return asyncio.run(main())


async def exchange(port, *writes):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for data in writes:
        writer.write(data)
        await asyncio.sleep(0)
    writer.write_eof()
    reply = await reader.read()
    writer.close()
    return reply


async def echo(request, response):
    response.send(200, request.body)


def test_a_body_arrives_whole_however_it_is_framed_and_split():
    chance = random.Random(1)

    async def scenario(port):
        for _ in range(60):
            parts = [chance.randbytes(chance.randint(1, 40)) for _ in range(chance.randint(0, 4))]
            body = b"".join(parts)
            chunks = b"".join(b"%X;x=1\r\n%b\r\n" % (len(part), part) for part in parts)
            data = b"POST / HTTP/1.1\r\n" + chance.choice(
                [
                    b"content-LENGTH:  %d\r\n\r\n%b" % (len(body), body),
                    b"Transfer-Encoding: chunked\r\n\r\n%b0\r\nTrailer: x\r\n\r\n" % chunks,
                ]
            )
            size = chance.randint(1, 30)
            reply = await exchange(port, *(data[n : n + size] for n in range(0, len(data), size)))
            assert reply.partition(b"\r\n\r\n")[2] == body

    against(HttpServer(echo), scenario)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nno colon\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 1_0\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", 413),
        (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        (b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000, 431),
        (b"POST /t/unknown/v1/chat/completions HTTP/1.1\r\n\r\n", 404),
        (b"POST /v1/embeddings HTTP/1.1\r\nContent-Length: 1\r\n\r\n\xff", 400),
        (b"GET /v1/models/none HTTP/1.1\r\n\r\n", 404),
    ],
    ids=lambda value: str(value)[:40],
)
def test_broken_http_is_refused_while_others_are_served(data, status):
    async def scenario(port):
        _, slow = await asyncio.open_connection("127.0.0.1", port)
        slow.write(b"POST / HTTP/1.1\r\nContent-Length: 100\r\n\r\nnever finished")
        assert (await exchange(port, data)).startswith(b"HTTP/1.1 %d " % status)
        listed = json.loads((await exchange(port, MODELS)).partition(b"\r\n\r\n")[2])
        assert "gpt-5.4-mini" in [model["id"] for model in listed["data"]]
        slow.close()

    against(Endpoints().server, scenario)


def test_a_burst_of_connections_waits_in_the_backlog():
    async def scenario(port):
        # Blocking calls, so that the server accepts none until all have connected.
        burst = [socket.create_connection(("127.0.0.1", port), timeout=30) for _ in range(120)]
        assert len(burst) < BACKLOG
        for connection in burst:
            reader, writer = await asyncio.open_connection(sock=connection)
            writer.write(MODELS)
            assert (await reader.read()).startswith(b"HTTP/1.1 200")
            writer.close()

    against(Endpoints().server, scenario)


def test_nothing_waits_for_a_delayed_acknowledgement():
    """The 44 ms stall needs both Nagle's algorithm and a reply written in two parts."""
    writes, flags = [], []

    class Counting(Response):
        def write(self, data):
            writes.append(data)
            flags.append(
                self._writer.get_extra_info("socket").getsockopt(
                    socket.IPPROTO_TCP, socket.TCP_NODELAY
                )
            )

    async def handler(request, response):
        Counting(response._writer).send(200, b"body")

    against(HttpServer(handler), lambda port: exchange(port, MODELS))
    assert (len(writes), writes[0].endswith(b"body"), all(flags)) == (1, True, True)
