"""The spans in an OTLP export, sent as protobuf or as JSON."""

import base64
import json
import math
from dataclasses import dataclass, field
from typing import Any

from arena.features.tracing import protobuf
from arena.features.tracing.protobuf import Field
from arena.wire.payload import Json

PATH = "/v1/traces"

_ATTRIBUTES = Field("attributes", "KeyValue", repeated=True)
# The numbers are those of opentelemetry/proto/{collector/trace,trace,resource,common}/v1.
_SCHEMA: protobuf.Schema = {
    "Export": {1: Field("resourceSpans", "ResourceSpans", repeated=True)},
    "ResourceSpans": {
        1: Field("resource", "Resource"),
        2: Field("scopeSpans", "ScopeSpans", repeated=True),
    },
    "Resource": {1: _ATTRIBUTES},
    "ScopeSpans": {1: Field("scope", "Scope"), 2: Field("spans", "Span", repeated=True)},
    "Scope": {3: _ATTRIBUTES},
    "Span": {
        1: Field("traceId", "hex"),
        2: Field("spanId", "hex"),
        4: Field("parentSpanId", "hex"),
        5: Field("name", "string"),
        9: _ATTRIBUTES,
        11: Field("events", "Event", repeated=True),
        13: Field("links", "Link", repeated=True),
        15: Field("status", "Status"),
    },
    "Event": {2: Field("name", "string"), 3: _ATTRIBUTES},
    "Link": {4: _ATTRIBUTES},
    "Status": {2: Field("message", "string"), 3: Field("code", "int")},
    "KeyValue": {1: Field("key", "string"), 2: Field("value", "AnyValue")},
    "AnyValue": {
        1: Field("stringValue", "string"),
        2: Field("boolValue", "bool"),
        3: Field("intValue", "int"),
        4: Field("doubleValue", "double"),
        5: Field("arrayValue", "Array"),
        6: Field("kvlistValue", "KeyValues"),
        7: Field("bytesValue", "bytes"),
    },
    "Array": {1: Field("values", "AnyValue", repeated=True)},
    "KeyValues": {1: Field("values", "KeyValue", repeated=True)},
}
_ERROR = (2, "STATUS_CODE_ERROR")


@dataclass(frozen=True, slots=True)
class SpanEvent:
    name: str
    attributes: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    attributes: Json = field(default_factory=dict)
    events: tuple[SpanEvent, ...] = ()
    error: bool = False
    """Its status is ERROR."""
    status_message: str = ""
    context: tuple[Json, ...] = ()
    """The attributes of its resource, its scope and its links."""


def decode_spans(body: bytes, as_json: bool) -> tuple[Span, ...]:
    """Raises ValueError for a body that is no export."""
    try:
        export = json.loads(body) if as_json else protobuf.decode(body, "Export", _SCHEMA)
        return tuple(
            _span(span, [source.get("resource"), group.get("scope")])
            for source in export.get("resourceSpans") or ()
            for group in source.get("scopeSpans") or ()
            for span in group.get("spans") or ()
        )
    except (AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"it does not have the shape of an export ({error})") from None


def _span(span: Json, owners: list[Json | None]) -> Span:
    status = span.get("status") or {}
    trace, own, parent = (
        (span.get(key) or "").lower() for key in ("traceId", "spanId", "parentSpanId")
    )
    if not trace or not own:
        raise ValueError("a span lacks its id, or that of its trace")
    events = span.get("events") or ()
    context = (_attributes(each or {}) for each in [*owners, *(span.get("links") or ())])
    return Span(
        trace,
        own,
        parent,
        str(span.get("name") or ""),
        _attributes(span),
        tuple(SpanEvent(str(each.get("name") or ""), _attributes(each)) for each in events),
        status.get("code") in _ERROR,
        str(status.get("message") or ""),
        tuple(filter(None, context)),
    )


def _attributes(owner: Json, key: str = "attributes") -> Json:
    pairs = owner.get(key) or ()
    return {str(pair.get("key") or ""): _value(pair.get("value") or {}) for pair in pairs}


def _value(value: Json) -> Any:
    """As data that a history can store."""
    match value:
        case {"stringValue": text}:
            return str(text)
        case {"boolValue": truth}:
            return bool(truth)
        case {"intValue": number}:
            return int(number)
        case {"doubleValue": number}:
            return float(number) if math.isfinite(float(number)) else str(float(number))
        case {"arrayValue": array}:
            return [_value(each) for each in array.get("values") or ()]
        case {"kvlistValue": pairs}:
            return _attributes(pairs, "values")
        case {"bytesValue": encoded}:
            return base64.b64decode(encoded).decode(errors="replace")
    return None
