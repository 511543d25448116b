"""The OTLP codec, on exports made at random, on damaged ones, and on the official encoder's."""

import asyncio
import base64
import json
import random
import struct
import subprocess

import pytest

from arena import records
from arena.features.tracing.otlp import Span, SpanEvent, decode_spans
from arena.subjects.entry import locked_entry
from arena.subjects.environments import ensure_environment
from arena.subjects.frameworks import bundled_frameworks, load_framework


def text(rng):
    return "".join(rng.choices('ab."\\\n\0é😀', k=rng.choice([0, 1, 5, 200])))


def value(rng, depth=0):
    makers = [
        lambda: text(rng),
        lambda: rng.random() < 0.5,
        lambda: rng.choice([0, 1, -1, 127, 128, 2**63 - 1, -(2**63), rng.getrandbits(40)]),
        lambda: rng.uniform(-1e9, 1e9),
        lambda: [value(rng, depth + 1) for _ in range(rng.randrange(3))],
        lambda: attributes(rng, depth + 1),
    ]
    return rng.choice(makers[: 6 if depth < 3 else 4])()


def attributes(rng, depth=0):
    return {f"k{n}{text(rng)}": value(rng, depth) for n in range(rng.randrange(4))}


def random_span(rng):
    trace, own, parent = (rng.randbytes(size).hex() for size in (16, 8, rng.choice([0, 8])))
    events = tuple(SpanEvent(text(rng), attributes(rng)) for _ in range(rng.randrange(3)))
    failed = rng.random() < 0.5
    return Span(trace, own, parent, text(rng), attributes(rng), events, failed, text(rng))


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(number, *parts):
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def any_value(held):
    match held:
        case str():
            return sized(1, held)
        case bool() | int():
            return (b"\x10" if isinstance(held, bool) else b"\x18") + varint(held)
        case float():
            return b"\x21" + struct.pack("<d", held)
        case list():
            return sized(5, *(sized(1, any_value(each)) for each in held))
    return sized(6, pairs(1, held))


def pairs(number, held):
    return b"".join(sized(number, sized(1, k), sized(2, any_value(v))) for k, v in held.items())


def as_protobuf(spans):
    unread = b"\x30\x01" + b"\x39" + bytes(8) + b"\x85\x01" + bytes(4)  # Kind, start and flags.
    encoded = (
        sized(
            2,
            *(sized(n, bytes.fromhex(v)) for n, v in ((1, s.trace), (2, s.id), (4, s.parent))),
            sized(5, s.name),
            unread,
            pairs(9, s.attributes),
            *(sized(11, sized(2, each.name), pairs(3, each.attributes)) for each in s.events),
            sized(15, sized(2, s.status_message), b"\x18", varint(2 if s.error else 1)),
        )
        for s in spans
    )
    return sized(1, sized(2, *encoded))


def json_value(held):
    if isinstance(held, list):
        return {"arrayValue": {"values": [json_value(each) for each in held]}}
    if isinstance(held, dict):
        return {"kvlistValue": {"values": json_pairs(held)}}
    key = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(held)]
    return {key: str(held) if key == "intValue" else held}


def json_pairs(held):
    return [{"key": key, "value": json_value(each)} for key, each in held.items()]


def as_json(spans):
    encoded = [
        {
            "traceId": s.trace.upper(),
            "spanId": s.id,
            "parentSpanId": s.parent,
            "name": s.name,
            "attributes": json_pairs(s.attributes),
            "events": [{"name": e.name, "attributes": json_pairs(e.attributes)} for e in s.events],
            "status": {"code": 2 if s.error else 1, "message": s.status_message},
        }
        for s in spans
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": encoded}]}]}).encode()


@pytest.mark.parametrize("encode", [as_protobuf, as_json])
def test_what_was_encoded_is_decoded_and_can_be_stored(encode):
    for seed in range(100):
        rng = random.Random(seed)
        spans = tuple(random_span(rng) for _ in range(rng.randrange(4)))
        decoded = decode_spans(encode(spans), encode is as_json)
        assert repr(decoded) == repr(spans), seed  # Which tells True from 1.
        for span in decoded:
            assert records.build(Span, json.loads(records.dumps(span)), "") == span


@pytest.mark.parametrize("encode", [as_protobuf, as_json])
def test_damage_gives_spans_or_a_value_error(encode):
    refused = 0
    for seed in range(400):
        rng = random.Random(seed)
        body = bytearray(encode([random_span(rng)]))
        with pytest.raises(ValueError):
            decode_spans(bytes(body[: rng.randrange(1, len(body))]), encode is as_json)
        body[rng.randrange(len(body))] = rng.randrange(256)
        try:
            records.dumps(decode_spans(bytes(body), encode is as_json))
        except ValueError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize(
    "body",
    ["[]", '{"resourceSpans": 1}', '{"resourceSpans": [{"scopeSpans": [{"spans": [{}]}]}]}'],
)
def test_json_of_another_shape_is_refused(body):
    with pytest.raises(ValueError):
        decode_spans(body.encode(), as_json=True)


def test_endless_nesting_is_refused():
    nested = b""
    for _ in range(2000):
        nested = sized(5, sized(1, nested))
    with pytest.raises(ValueError):
        decode_spans(sized(1, sized(1, sized(1, sized(2, nested)))), as_json=False)


OFFICIAL = """
import base64, json
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider

tracer = TracerProvider(resource=Resource({"r": 1})).get_tracer("scope", attributes={"s": 2})
with tracer.start_as_current_span("run") as run:
    call = tracer.start_span("café", links=[trace.Link(run.get_span_context(), {"l": 3})])
    call.set_attributes({"t": "", "b": False, "i": -5, "d": 0.5, "n": float("nan"), "a": ["x"]})
    call.add_event("note", {"big": 2**62})
    call.set_status(trace.StatusCode.ERROR, "no")
    call.end()
body = base64.b64encode(encode_spans([call]).SerializeToString()).decode()
ids = call.context.trace_id, call.context.span_id, run.context.span_id
print(json.dumps([body, f"{ids[0]:032x}", f"{ids[1]:016x}", f"{ids[2]:016x}"]))
"""


@pytest.mark.frameworks
def test_the_official_encoder_is_understood():
    entry = locked_entry(load_framework(bundled_frameworks()["autogen"]))
    lock = entry.lock_text(entry.manifest.features["tracing"].requirements)
    python = asyncio.run(ensure_environment(entry.name, lock, (), print)).program
    body, *ids = json.loads(subprocess.check_output([python, "-I", "-c", OFFICIAL]))
    held = {"t": "", "b": False, "i": -5, "d": 0.5, "n": "nan", "a": ["x"]}
    events, context = (SpanEvent("note", {"big": 2**62}),), ({"r": 1}, {"s": 2}, {"l": 3})
    expected = Span(*ids, "café", held, events, True, "no", context)
    assert decode_spans(base64.b64decode(body), as_json=False) == (expected,)
