"""A stand-in for a provider, on loopback. A test gives it a function from request to reply."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from arena.wire import CODECS, wire_at
from arena.wire.conversation import Call, Reply, Usage

KEY = "sk-marker-Zq7/Wv93xLp04Tn8Rb"
USAGE = Usage(prompt_tokens=300, completion_tokens=100, cached_tokens=200, reasoning_tokens=60)


@dataclass
class Seen:
    path: str
    headers: dict
    body: bytes

    @property
    def wire(self):
        return wire_at(self.route)

    @property
    def route(self):
        return re.search(r"/(v1|v1beta|model)/[^?]*", self.path)[0]

    @property
    def request(self):
        return CODECS[self.wire].decode_request(json.loads(self.body), {}, False, self.route)


@dataclass
class Answer:
    parts: object
    """Bytes, each written as a chunk of its own. None drops the connection there."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    kind: str = "application/json"


def says(seen, text=None, calls=(), usage=USAGE):
    request, codec = seen.request, CODECS[seen.wire]
    reply = Reply("abc123", text, calls, "tool_calls" if calls else "stop", usage=usage)
    if request.stream:
        frames = list(map(codec.carrier.pack, codec.encode_stream(request, reply)))
        return Answer(frames, kind=codec.carrier.content_type)
    return Answer([codec.encode_reply(request, reply)])


def refuses(status, message, code=None, **headers):
    body = json.dumps({"error": {"message": message, "code": code}}).encode()
    return Answer([body], status, {name.replace("_", "-"): v for name, v in headers.items()})


def looks_up(seen, usage=USAGE):
    """A model that solves the small arena's item."""
    results = [message.text for message in seen.request.messages if message.role == "tool"]
    if not results:
        return says(seen, None, (Call("call_1", "find_order", '{"order_id":"A-17"}'),), usage)
    return says(seen, f"I found {re.search(r'code (.{10})', results[-1])[1]} for you.", usage=usage)


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, behave, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behave, self.seen = behave, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, address):
        pass  # A run that stops hangs up on it.

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        seen = Seen(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        self.server.seen.append(seen)
        answer = self.server.behave(seen)
        self.send_response(answer.status)
        framing = {"content-type": answer.kind, "transfer-encoding": "chunked"}
        for name, value in (framing | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = True
        for part in answer.parts:
            if part is None:
                return
            if part:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
