import contextlib
import json
import random
from dataclasses import replace

import pytest

from arena.wire import CODECS, sse
from arena.wire.conversation import Call, Reasoning, Rejected, Reply, Request, Usage
from arena.wire.embeddings import embed
from tests.wire.samples import FULL, STREAMED, body

LETTERS = 'ab {}"\\:\n\r\x00\x85\u2028é東🌦\ud800'
WORDS = [
    *("type", "role", "content", "text", "id", "name", "function", "tool", "assistant", "user"),
    *("tool_choice", "response_format", "json_schema", "format", "strict", "stream_options"),
    *("item_reference", "reasoning", "tool_use", "tool_result", "thinking", "output_config"),
    *("previous_response_id", "fc_r_9", "properties", "required", "items", "anyOf", "index", ""),
    *("parts", "functionCall", "functionResponse", "thoughtSignature", "parameters", "nullable"),
    *("toolUse", "toolResult", "toolChoice", "reasoningContent", "cachePoint", "outputConfig"),
]
every_wire = pytest.mark.parametrize("wire", CODECS)


def text(rng):
    return "".join(rng.choices(LETTERS, k=rng.randint(1, 20)))


def garbage(rng, depth=2):
    kind = rng.randrange(4 if depth else 2)
    if kind == 0:
        return rng.choice([None, True, False, 0, -1, 1.5, 10**400, float("nan"), text(rng)])
    if kind == 1:
        return rng.choice(WORDS)
    items = [garbage(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {rng.choice(WORDS): item for item in items}


def damaged(rng, value):
    """`value` with one part, at any depth, replaced, added or dropped."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return garbage(rng)
    copy = value.copy()
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    action = rng.random()
    if action < 0.1:
        del copy[key]
    elif action < 0.2 and isinstance(copy, dict):
        copy[rng.choice(WORDS)] = garbage(rng)
    else:
        copy[key] = damaged(rng, copy[key])
    return copy


def any_reply(rng, wire):
    calls = tuple(
        Call(f"c{n}", rng.choice("fg"), json.dumps({text(rng): text(rng)}, ensure_ascii=False))
        for n in range(rng.randrange(4))
    )
    signature = "" if wire == "chat" else text(rng)
    thought = Reasoning(text(rng), signature, "rs_1" if wire == "responses" else "")
    finish = rng.choice(["tool_calls" if calls else "stop", "length", "content_filter"])
    return Reply(
        id=f"r{rng.randrange(999)}",
        text=rng.choice([None, text(rng)]),
        calls=calls,
        finish=finish,
        refusal=text(rng) if finish == "content_filter" and rng.random() < 0.5 else None,
        reasoning=rng.choice([None, thought]),
        usage=Usage(rng.randint(50, 99), rng.randint(9, 20), rng.randrange(51), rng.randrange(9)),
    )


def as_carried(reply, wire):
    """Converse has no place for an id, a refusal or a count of reasoning."""
    if wire != "bedrock":
        return reply
    usage = replace(reply.usage, reasoning_tokens=0)
    return replace(reply, id="", text=reply.refusal or reply.text, refusal=None, usage=usage)


@every_wire
def test_replies_round_trip(wire):
    rng, codec = random.Random(1), CODECS[wire]
    for _ in range(200):
        reply = any_reply(rng, wire)
        kept = as_carried(reply, wire)
        assert codec.decode_reply(codec.encode_reply(STREAMED, reply), False) == kept
        assert codec.decode_reply(b"".join(codec.encode_stream(STREAMED, reply)), True) == kept


@every_wire
def test_any_request_is_read_or_rejected(wire):
    rng, codec = random.Random(2), CODECS[wire]
    valid, accepted = body(wire), 0
    stored = {"r": codec.decode_request(valid, {}).messages}
    for _ in range(4000):
        sent = damaged(rng, damaged(rng, valid))
        lenient = codec.decode_request(sent, stored, strict=False)
        assert isinstance(lenient, Request)
        try:
            request = codec.decode_request(sent, stored)
        except Rejected as error:
            assert error.message and json.loads(codec.encode_error(error))
        else:
            accepted += 1
            assert request == lenient
            assert repr(request) == repr(lenient)  # Equality leaves out `carried`.
            assert codec.encode_reply(request, FULL)
    assert 100 < accepted < 3900


@every_wire
def test_deep_nesting_is_no_crash(wire):
    deep = {}
    for _ in range(20_000):
        deep = {"items": deep}
    sent = body(wire)
    if wire == "messages":
        sent["messages"][1]["content"][1]["input"] = deep
    elif wire == "gemini":
        sent["generationConfig"]["responseSchema"] = deep
    elif wire == "bedrock":
        sent["messages"][1]["content"][1]["toolUse"]["input"] = deep
    else:
        sent["tools"][0].get("function", sent["tools"][0]).update(parameters=deep, strict=True)
    assert len(CODECS[wire].decode_request(sent, {}).messages) == 4
    with pytest.raises(ValueError):
        CODECS[wire].decode_reply(b"[" * 200_000, False)


def test_any_embedding_request_is_answered_or_rejected():
    rng = random.Random(3)
    for _ in range(1000):
        with contextlib.suppress(Rejected):
            sent = damaged(rng, {"model": "m", "input": ["a b", [1, 2]], "dimensions": 4})
            assert json.loads(embed(sent))["data"]


@every_wire
def test_any_reply_is_read_or_refused(wire):
    rng, codec = random.Random(4), CODECS[wire]
    whole = json.loads(codec.encode_reply(STREAMED, FULL))
    events = sse.objects(sse.parse(b"".join(codec.encode_stream(STREAMED, FULL))))
    for _ in range(400):
        stream = b"".join(sse.encode(json.dumps(damaged(rng, x)).encode()) for x in events)
        for data in (stream, json.dumps(damaged(rng, whole)).encode(), rng.randbytes(40)):
            with contextlib.suppress(ValueError):
                assert isinstance(codec.decode_reply(data, data is stream), Reply)


@every_wire
def test_a_cut_stream_gives_what_had_arrived(wire):
    codec = CODECS[wire]
    frames = codec.encode_stream(STREAMED, FULL)
    data, texts = b"".join(frames), set()
    for end in range(
        len(frames[0]), len(b"".join(frames[: -1 if wire == "gemini" else -3])) + 23, 23
    ):
        reply = codec.decode_reply(data[:end], True)
        texts.add(reply.text or "")
        assert reply.finish == "length"
        assert FULL.text.startswith(reply.text or "")
        for call, sent in zip(reply.calls, FULL.calls, strict=False):
            assert sent.arguments.startswith(call.arguments)
    assert len(texts) == 4


@pytest.mark.parametrize("arguments", ["", '{"a": ', "NaN", '{"a": 1e999}'])
def test_messages_cannot_send_broken_arguments_whole(arguments):
    with pytest.raises(ValueError, match="cannot send whole"):
        CODECS["messages"].encode_reply(STREAMED, replace(FULL, calls=(Call("c", "f", arguments),)))


def test_event_streams_round_trip_with_any_line_end():
    rng = random.Random(5)
    for _ in range(200):
        lines = ["".join(rng.choices(" a:é\u2028", k=3)) for _ in range(3)]
        events = [sse.Event("\n".join(lines[:n]), rng.choice(["", "tick"])) for n in (1, 3, 2)]
        data = b": hi\n\nretry: 1\n\n".join(sse.encode(e.data.encode(), e.name) for e in events)
        data = data.removesuffix(rng.choice([b"", b"\n\n"]))
        assert sse.parse(data.replace(b"\n", rng.choice([b"\n", b"\r", b"\r\n"]))) == events
