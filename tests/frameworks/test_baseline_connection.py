"""The baseline keeps its connections open, and never mistakes a broken one for a reply."""

import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead, RemoteDisconnected

import pytest

from frameworks.baseline.connection import send

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"Content-Length: 2\r\n\r\nhi"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n"


@pytest.fixture
def converse():
    """Gives these replies on one new connection, and then closes it. Returns their bodies."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        server.settimeout(20)

        def answer(replies):
            with server.accept()[0] as connection:
                for reply in replies:
                    connection.recv(65536)
                    connection.sendall(reply)

        def ask():
            with send(f"http://127.0.0.1:{server.getsockname()[1]}/", {}, b"{}", 20) as response:
                return b"".join(response.body)

        def converse(*replies):
            served = pool.submit(answer, replies)
            bodies = [ask() for _ in replies]
            served.result()
            return bodies

        yield converse


def test_one_connection_carries_replies_of_every_framing(converse):
    assert converse(WHOLE, CHUNKED + b"0\r\n\r\n", OK + b"\r\nhi") == [b"hi"] * 3


def test_a_connection_that_closed_while_idle_costs_no_request(converse):
    assert converse(WHOLE) == converse(WHOLE) == [b"hi"]


@pytest.mark.parametrize(
    ("reply", "error"),
    [(b"", RemoteDisconnected), (WHOLE[:-1], IncompleteRead), (CHUNKED, IncompleteRead)],
)
def test_a_reply_that_breaks_off_raises(converse, reply, error):
    with pytest.raises(error):
        converse(reply)
    assert converse(WHOLE) == [b"hi"]
