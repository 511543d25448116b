"""A trial's OTLP/HTTP collector. It takes spans between legs too, since they are sent at exit."""

import zlib
from collections.abc import Iterable

from arena.endpoints.http import JSON, MAX_BODY_BYTES, HttpRequest, Response
from arena.features.tracing.events import SpansExported
from arena.features.tracing.keys import TracingSpec
from arena.features.tracing.otlp import PATH, decode_spans
from arena.run.driver import Driver, Play
from arena.run.player import Player

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class TracingDriver(Driver[TracingSpec]):
    def prepare(self, player: Player) -> None:
        player.task["tracing"] = {"endpoint": player.url + PATH, "redact": self.keys.redact}

    async def play(self, player: Player, rest: Play) -> None:
        """In a process of its own, since a provider is set for good, and flushes at exit."""
        await player.legs.workers(1, fresh=True)
        await rest()
        await player.processes.see_out(player.legs.seconds)

    def directions(self, url: str) -> Iterable[str]:
        return [f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={url}{PATH}"]

    async def route(self, path: str, request: HttpRequest, response: Response) -> bool:
        if (request.method, path) != ("POST", PATH):
            return False
        as_json = request.headers.get("content-type", "").lower().startswith(JSON)
        try:
            spans = decode_spans(_inflated(request), as_json)
        except (ValueError, zlib.error) as error:
            self.history.add(SpansExported(self.history.now(), unreadable=str(error)))
            response.json({"message": str(error)}, 400)
        else:
            self.history.add(SpansExported(self.history.now(), spans))
            response.send(200, *((b"{}", JSON) if as_json else (b"", "application/x-protobuf")))
        return True


def _inflated(request: HttpRequest) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() == "identity":
        return request.body
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    body = inflater.decompress(request.body, MAX_BODY_BYTES)
    if not inflater.eof:
        raise ValueError(f"it is cut short, or inflates to over {MAX_BODY_BYTES >> 20} MiB")
    return body
