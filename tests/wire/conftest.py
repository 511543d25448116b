import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import openai
import pytest

from arena.wire import CODECS, embeddings, wire_at
from arena.wire.conversation import Rejected


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.path = self.path.partition("?")[0]
        self.codec = CODECS[wire_at(self.path) or "chat"]
        try:
            self.answer(200, *self.writes(body))
        except Rejected as error:
            self.answer(error.status, False, [self.codec.encode_error(error)])

    def writes(self, body):
        if self.path == f"/v1{embeddings.PATH}":
            return False, [embeddings.embed(body)]
        codec, reply = self.codec, self.server.reply
        request = self.server.seen = codec.decode_request(body, {}, path=self.path)
        if isinstance(reply, Rejected):
            raise reply
        if request.stream:
            return True, map(codec.carrier.pack, codec.encode_stream(request, reply))
        return False, [codec.encode_reply(request, reply)]

    def answer(self, status, streamed, writes):
        self.send_response(status)
        self.send_header(
            "Content-Type", self.codec.carrier.content_type if streamed else "application/json"
        )
        self.end_headers()
        for data in writes:
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    """Answers with `server.reply`, and keeps the last request in `server.seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def connect(library, client, server, path):
    return client(
        base_url=f"http://127.0.0.1:{server.server_port}{path}",
        api_key="dummy",
        max_retries=0,
        http_client=library.DefaultHttpxClient(trust_env=False),
    )


@pytest.fixture(scope="module")
def gpt(server):
    with connect(openai, openai.OpenAI, server, "/v1") as client:
        yield client


@pytest.fixture(scope="module")
def claude(server):
    with connect(anthropic, anthropic.Anthropic, server, "") as client:
        yield client
