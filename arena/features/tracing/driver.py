"""A trial's OTLP/HTTP collector. It takes spans between legs too, since they are sent at exit."""

import zlib

from arena.endpoints.http import JSON, MAX_BODY_BYTES, HttpRequest, Response
from arena.features.tracing.otlp import decode_spans
from arena.history.events import SpansExported
from arena.history.record import History

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def collect(history: History, request: HttpRequest, response: Response) -> None:
    as_json = request.headers.get("content-type", "").lower().startswith(JSON)
    try:
        spans = decode_spans(_inflated(request), as_json)
    except (ValueError, zlib.error) as error:
        history.add(SpansExported(history.now(), unreadable=str(error)))
        return response.json({"message": str(error)}, 400)
    history.add(SpansExported(history.now(), spans))
    return response.json({}) if as_json else response.send(200, b"", "application/x-protobuf")


def _inflated(request: HttpRequest) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() == "identity":
        return request.body
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    body = inflater.decompress(request.body, MAX_BODY_BYTES)
    if not inflater.eof:
        raise ValueError(f"it is cut short, or inflates to over {MAX_BODY_BYTES >> 20} MiB")
    return body
