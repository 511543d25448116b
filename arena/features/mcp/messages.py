"""A client's message: which era of MCP it belongs to, and why a server must refuse it."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

NEWEST = "2026-07-28"
OLDER = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""These open with `initialize`. In the newest, each request stands alone."""
SPOKEN = {"all": (NEWEST, *OLDER), "newest": (NEWEST,), "older": OLDER}
META = "io.modelcontextprotocol/"
VERSION, CAPABILITIES = META + "protocolVersion", META + "clientCapabilities"
VERSION_HEADER = "mcp-protocol-version"
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022
_LOCAL = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")

Json = dict[str, Any]
Headers = Mapping[str, str]
"""With names in lower case. Stdio has none, and passes None."""


class Refused(Exception):
    def __init__(self, code: int, message: str, status: int = 400, **data: Any) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})
        self.status = status


def read_message(body: bytes, headers: Headers | None) -> Json:
    if headers and "origin" in headers and not _LOCAL.fullmatch(headers["origin"]):
        raise Refused(INVALID_REQUEST, "the Origin is not this machine", 403)
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise Refused(PARSE_ERROR, "the body is not JSON") from None
    if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
        raise Refused(INVALID_REQUEST, "the message and its params must be objects")
    return message | {"params": message.get("params") or {}}


def admit(request: Json, headers: Headers | None, spoken: tuple[str, ...]) -> bool:
    """Whether the request is of the newest revision. Raises Refused if it fits none of `spoken`."""
    method, params = request["method"], request["params"]
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    in_header = headers.get(VERSION_HEADER) if headers else None
    if method == "initialize":
        if spoken == (NEWEST,):
            raise _unsupported(str(params.get("protocolVersion")), spoken)
        return False
    if NEWEST not in spoken:
        if in_header not in (None, *OLDER):  # Such a server knows none of the newer codes.
            raise Refused(INVALID_REQUEST, f"unsupported protocol version {in_header}")
        return False
    named = [each for each in (meta.get(VERSION), in_header) if each is not None]
    unmarked = method != "server/discover" and CAPABILITIES not in meta
    if spoken != (NEWEST,) and (all(each in OLDER for each in named) if named else unmarked):
        return False
    if request.get("jsonrpc") != "2.0" or type(request["id"]) not in (str, int):
        raise Refused(INVALID_REQUEST, 'a request has "jsonrpc": "2.0", and a text or whole id')
    if in_header is not None and VERSION not in meta and in_header != NEWEST:
        raise _unsupported(in_header, spoken)
    if not isinstance(meta.get(VERSION), str) or not isinstance(meta.get(CAPABILITIES), dict):
        raise Refused(INVALID_PARAMS, f"params._meta must hold {VERSION} and {CAPABILITIES}")
    if headers is not None:
        _match(VERSION_HEADER, in_header, meta[VERSION])
    if meta[VERSION] != NEWEST:
        raise _unsupported(meta[VERSION], spoken)
    if headers is not None:
        _match("mcp-method", headers.get("mcp-method"), method)
        if method == "tools/call":
            _match("mcp-name", _decoded(headers, "mcp-name"), params.get("name"))
    return True


def check_mirrored(schema: Json, arguments: Json, headers: Headers) -> None:
    """An argument that its schema marks with `x-mcp-header` must stand in that header too."""
    for name, value in _mirrored(schema, arguments):
        sent = _decoded(headers, name)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if sent and type(value) is int:
            sent = re.sub(r"\.0+$", "", sent)
        _match(name, sent, value if isinstance(value, str | None) else json.dumps(value))


def _mirrored(schema: Any, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(schema, dict):
        if name := schema.get("x-mcp-header"):
            yield f"mcp-param-{name}".lower(), value
        for key, member in schema.get("properties", {}).items():
            yield from _mirrored(member, value.get(key) if isinstance(value, dict) else None)


def _decoded(headers: Headers, name: str) -> str | None:
    if (value := headers.get(name)) is None:
        return None
    if not re.fullmatch(r"[\t -~]*", value):
        raise Refused(HEADER_MISMATCH, f"the header {name} holds more than printable ASCII")
    if not (wrapped := re.fullmatch(r"=\?base64\?(.*)\?=", value)):
        return value
    try:
        return base64.b64decode(wrapped[1], validate=True).decode()
    except ValueError:
        raise Refused(HEADER_MISMATCH, f"the header {name} is not Base64 of UTF-8") from None


def _match(name: str, sent: str | None, in_body: Any) -> None:
    if sent != in_body:
        found = "is missing" if sent is None else f"says {sent!r}"
        raise Refused(HEADER_MISMATCH, f"the header {name} {found}, and the body says {in_body!r}")


def _unsupported(asked: str, spoken: tuple[str, ...]) -> Refused:
    text = f"unsupported protocol version {asked}; this server speaks {', '.join(spoken)}"
    return Refused(UNSUPPORTED_VERSION, text, supported=list(spoken), requested=asked)
