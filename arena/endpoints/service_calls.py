"""A request to an application's HTTP service, and its response, as plain data."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from arena.endpoints.http import JSON, HttpRequest, Response

READS = ("GET", "HEAD", "OPTIONS")
_KEPT_HEADERS = ("content-type", "location", "link", "etag", "retry-after")
_AN_ID = re.compile(r"(?<=/)(\d+|(?=[^/]*\d)[^/]{6,}|[^/]{24,})(?=/|$)")


def name_of(service: str, request: HttpRequest) -> str:
    """Such as `POST $SHOP_URL/orders/*/refund`. The ids in its path are among its arguments."""
    return f"{request.method} {service}{_AN_ID.sub('*', request.path)}"


def arguments_of(request: HttpRequest) -> dict[str, Any]:
    """With no headers, which hold credentials and differ from one client to the next."""
    kind = request.headers.get("content-type", "").lower()
    (body,) = _content(request.body).values() or [None]
    if isinstance(body, str) and kind.startswith("application/x-www-form-urlencoded"):
        body = _fields(body)
    elif isinstance(body, str) and (boundary := re.match(r"(--\S+)\r\n", body)):
        body = body.replace(boundary[1], "--")
    path = request.path if _AN_ID.search(request.path) else None
    given = {"path": path, "query": _fields(request.query) or None, "body": body}
    return {key: value for key, value in given.items() if value is not None}


def result_of(status: int, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    kept = {name: headers[name] for name in _KEPT_HEADERS if headers.get(name, "\n").isprintable()}
    return {"status": status, "headers": kept, **_content(body)}


def send_result(response: Response, result: Mapping[str, Any]) -> None:
    if "json" in result:
        body = json.dumps(result["json"], ensure_ascii=False).encode(errors="backslashreplace")
    elif "base64" in result:
        body = base64.b64decode(result["base64"])
    else:
        body = result.get("text", "").encode(errors="replace")
    response.send(result["status"], body, JSON, result.get("headers"))


def _content(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(body).decode()}
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return {"text": text} if text else {}
    return {"json": value}


def _fields(text: str) -> dict[str, Any]:
    found: dict[str, list[str]] = {}
    for name, value in parse_qsl(text, keep_blank_values=True):
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}
