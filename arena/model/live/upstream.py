"""One request to a provider or a service, sent once, with its reply read as it comes."""

import asyncio
import contextlib
import http.client
import ssl
import threading
import urllib.error
import urllib.request
import zlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from arena.endpoints.http import MAX_BODY_BYTES, HttpRequest
from arena.model.live.masking import Mask
from arena.wire import CODECS

SILENCE_SECONDS = 600
_PER_CONNECTION = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("host", "content-length", "proxy-authorization", "proxy-authenticate", "proxy-connection"),
}
_NOT_SENT = _PER_CONNECTION | {"accept-encoding"}
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key", "x-amz-security-token")


class UpstreamError(Exception):
    """The provider could not be reached, or its reply could not be read to the end."""

    def __init__(self, message: str, sent: bool = True) -> None:
        super().__init__(message)
        self.sent = sent
        """False if the request cannot have been billed."""


@dataclass(frozen=True, slots=True)
class Head:
    status: int
    headers: dict[str, str]


class Remote:
    """A server to which requests are passed on as they are."""

    withheld = _PER_CONNECTION | {"content-encoding"}
    """The headers of a reply that are not passed back."""

    def __init__(self, base_url: str, key: str = "", time_scale: float = 1) -> None:
        self.base_url, self.mask = base_url, Mask(key)
        self._timeout = SILENCE_SECONDS * max(1, time_scale)
        # Built by hand, since the usual opener follows redirects, and would take the key along.
        self._opener = urllib.request.OpenerDirector()
        self._opener.addheaders = []
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.UnknownHandler())
        if base_url.startswith("https:"):
            context = ssl.create_default_context()
            self._opener.add_handler(urllib.request.HTTPSHandler(context=context))

    async def send(self, request: HttpRequest) -> tuple[Head, AsyncIterator[bytes]]:
        """The head is masked. The body is decompressed, and masking it is the caller's task."""
        loop = asyncio.get_running_loop()
        arrivals: asyncio.Queue[Head | bytes | UpstreamError] = asyncio.Queue()

        def post(arrival: Head | bytes | UpstreamError) -> None:
            with contextlib.suppress(RuntimeError):  # The run may have ended meanwhile.
                loop.call_soon_threadsafe(arrivals.put_nowait, arrival)

        async def body() -> AsyncIterator[bytes]:
            while data := await arrivals.get():
                if not isinstance(data, bytes):
                    raise UpstreamError(str(data))
                yield data

        # A daemon thread, so that a silent provider cannot hold up the end of the run.
        threading.Thread(target=self._exchange, args=(request, post), daemon=True).start()
        if isinstance(head := await arrivals.get(), UpstreamError):
            raise head
        assert isinstance(head, Head)
        return head, body()

    def _exchange(
        self, request: HttpRequest, post: Callable[[Head | bytes | UpstreamError], None]
    ) -> None:
        try:
            with self._opener.open(self._outgoing(request), timeout=self._timeout) as reply:
                inflate = _inflater(reply.headers.get("content-encoding", ""))
                post(self._head(reply))
                size = 0
                while data := reply.read1(65536):
                    size += len(data := inflate(data))
                    if size > MAX_BODY_BYTES:
                        raise ValueError(f"the reply is larger than {MAX_BODY_BYTES >> 20} MiB")
                    if data:
                        post(data)
                if reply.length:
                    raise ValueError("the connection closed before the reply's end")
            post(b"")
        except Exception as error:  # Whatever it is, the waiting trial must hear of it.
            # urllib wraps only what goes wrong before the request has been written.
            unsent = isinstance(error, urllib.error.URLError)
            cause = getattr(error, "reason", error) if unsent else error
            post(UpstreamError(self.mask.text(str(cause) or type(cause).__name__), not unsent))

    def address(self, request: HttpRequest) -> str:
        return self.base_url + request.path

    def query(self, request: HttpRequest) -> str:
        return request.query

    def headers(self, request: HttpRequest) -> dict[str, str]:
        return {name: value for name, value in request.headers.items() if name not in _NOT_SENT}

    def _outgoing(self, request: HttpRequest) -> urllib.request.Request:
        url = self.address(request) + ((query := self.query(request)) and f"?{query}")
        body, headers = request.body or None, self.headers(request)
        return urllib.request.Request(url, body, headers, method=request.method)

    def _head(self, reply: http.client.HTTPResponse) -> Head:
        headers = {
            name.lower(): self.mask.apply(" ".join(value.split()).encode("latin-1")).decode(
                "latin-1"
            )
            for name, value in reply.headers.items()
            if name.lower() not in self.withheld and self.mask.text(name) == name
        }
        return Head(reply.status, headers)


class Upstream(Remote):
    """Where one wire's requests go. Nothing else holds the key."""

    withheld = Remote.withheld | {"set-cookie"}

    def __init__(
        self, wire: str, base_url: str, key: str, key_variable: str, time_scale: float = 1
    ) -> None:
        super().__init__(base_url, key, time_scale)
        self.wire, self.key_variable, self._key, self.has_key = wire, key_variable, key, bool(key)
        self.url = CODECS[wire].url(base_url)

    def address(self, request: HttpRequest) -> str:
        return CODECS[self.wire].url(self.base_url, request.path)

    def query(self, request: HttpRequest) -> str:
        """Gemini takes a key there too."""
        return "&".join(each for each in request.query.split("&") if not each.startswith("key="))

    def headers(self, request: HttpRequest) -> dict[str, str]:
        given = {k: v for k, v in super().headers(request).items() if k not in _KEY_HEADERS}
        key = CODECS[self.wire].provider.key_headers(self._key) if self._key else {}
        return {"content-type": "application/json"} | given | key


def _inflater(encoding: str) -> Callable[[bytes], bytes]:
    """No compression is asked for, but a key could hide in a reply that has it anyway."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return lambda data: data
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise ValueError(f"the reply is encoded as {encoding!r}, which was not asked for")
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # With either header.
    return lambda data: stream.decompress(data, MAX_BODY_BYTES + 1)
