import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from arena.wire import CODECS, sse
from arena.wire.conversation import Call, Reply
from tests.wire.samples import CALLS, FULL, STREAMED

CHAT = CODECS["chat"]
# Two names, so that calls can be told apart even with neither an id nor an index.
REPLY = replace(FULL, calls=(CALLS[0], replace(CALLS[1], name="tide")))
EVERY = [(wire, quirk) for wire, codec in CODECS.items() for quirk in codec.quirks]
WHOLE = [(wire, quirk) for wire, quirk in EVERY if CODECS[wire].quirks[quirk].whole]
NO_IDS = tuple(replace(call, id="") for call in REPLY.calls)
NOTHING = {"text": None, "calls": (), "reasoning": None, "finish": "stop"}
# What a quirk takes away. Every other quirk must leave the meaning as it was.
LOSSES = {
    "no_usage": {"usage": None},
    "no_choices": NOTHING,
    **{f"id_{state}": {"id": ""} for state in ("null", "absent")},
    **{f"call_id_{state}": {"calls": NO_IDS} for state in ("null", "absent")},
    **{
        f"{part}_details_{state}": {"usage": replace(FULL.usage, **{count: 0})}
        for part, count in (("prompt", "cached_tokens"), ("completion", "reasoning_tokens"))
        for state in ("null", "absent")
    },
}


def writes(wire, *quirks, reply=REPLY, streamed=True):
    codec, reply = CODECS[wire], replace(reply, quirks=quirks)
    sent = (
        codec.encode_stream(STREAMED, reply) if streamed else [codec.encode_reply(STREAMED, reply)]
    )
    return [re.sub(rb'("created(_at)?":)\d+', rb"\g<1>0", data) for data in sent]


def chunks(*quirks, reply=REPLY):
    return sse.objects(sse.parse(b"".join(writes("chat", *quirks, reply=reply))))


def call_pieces(*quirks):
    deltas = [choice["delta"] for chunk in chunks(*quirks) for choice in chunk["choices"]]
    return [delta["tool_calls"] for delta in deltas if "tool_calls" in delta]


@pytest.mark.parametrize(
    ("wire", "quirk", "streamed"),
    [(*case, True) for case in EVERY] + [(*case, False) for case in WHOLE],
)
def test_a_quirk_changes_the_bytes_and_keeps_the_meaning(wire, quirk, streamed):
    # Only a whole reply with no call has a place for these.
    reply = Reply("r", "Hi") if quirk.startswith("tool_calls_") and not streamed else REPLY
    plain = writes(wire, reply=reply, streamed=streamed)
    odd = writes(wire, quirk, reply=reply, streamed=streamed)
    assert odd != plain
    decode = CODECS[wire].decode_reply
    expected = replace(decode(b"".join(plain), streamed), **LOSSES.get(quirk, {}))
    assert decode(b"".join(odd), streamed) == expected


@pytest.mark.parametrize("wire", CODECS)
def test_no_two_quirks_are_the_same(wire):
    assert len({(*writes(wire, q),) for q in CODECS[wire].quirks}) == len(CODECS[wire].quirks)


@pytest.mark.parametrize("wire", [wire for wire, quirk in EVERY if quirk == "crlf"])
def test_a_quirk_is_never_skipped(wire):
    with pytest.raises(ValueError, match="no quirk 'sparkle'"):
        writes(wire, "sparkle")
    with pytest.raises(ValueError, match="no quirk 'sparkle'"):
        writes(wire, "sparkle", streamed=False)
    with pytest.raises(ValueError, match="needs a streamed request"):
        writes(wire, "crlf", streamed=False)


def test_quirks_combine_on_any_reply():
    rng = random.Random(1)
    replies = [REPLY, Reply("r"), Reply("r", calls=(Call("", "", ""), Call("", "", "{}")))]
    for _ in range(600):
        quirks = rng.sample(sorted(CHAT.quirks), rng.randint(1, 8))
        assert chunks(*quirks, reply=rng.choice(replies))


@pytest.mark.parametrize("quirk", [q for q in CHAT.quirks if q.endswith("_null")])
def test_a_null_quirk_writes_the_field_that_it_names(quirk):
    field = re.search(r"`(\w+)", CHAT.quirks[quirk].description)[1]
    null = f'"{field}":null'.encode()
    assert b"".join(writes("chat", quirk)).count(null) > b"".join(writes("chat")).count(null)


def test_null_choices_stand_between_text_chunks():
    before, odd, after = chunks("choices_null", reply=Reply("r", "abcdef"))[1:4]
    assert odd["choices"] is None
    assert [chunk["choices"][0]["delta"]["content"] for chunk in (before, after)] == ["ab", "cd"]


@pytest.mark.parametrize(
    ("quirk", "indexes"),
    [
        ("interleaved_calls", [[0], [1]] * 4),
        ("index_reused", [[0]] * 8),
        ("index_missing", [["absent"]] * 8),
        ("whole_call", [[0], [1]]),
        ("calls_in_one_chunk", [[0, 1]]),
    ],
)
def test_call_layouts(quirk, indexes):
    assert [[x.get("index", "absent") for x in chunk] for chunk in call_pieces(quirk)] == indexes


def test_usage_placement():
    def totals(quirk):
        return [
            (chunk["usage"] or {}).get("completion_tokens") for chunk in chunks(quirk, reply=reply)
        ]

    reply = Reply("r", "abc", usage=FULL.usage)
    assert totals("usage_in_first_chunk") == [30, None, None, None, None]
    assert totals("usage_in_finish_chunk") == [None, None, None, None, 30]
    assert totals("usage_in_every_chunk") == [6, 12, 18, 24, 30]


@pytest.mark.parametrize("wire", [wire for wire, quirk in EVERY if quirk == "split_character"])
def test_split_character_splits_inside_one(wire):
    split = writes(wire, "split_character")
    assert b"".join(split) == b"".join(writes(wire))
    assert any(data[0] & 0xC0 == 0x80 for data in split)


def test_framing():
    assert writes("chat", "no_done") == writes("chat")[:-1]
    assert writes("chat", "lone_retry")[1] == b"retry: 3000\n\n"
    assert writes("chat", "crlf")[-1] == b"data: [DONE]\r\n\r\n"
    assert json.loads(writes("chat", "no_choices", streamed=False)[0])["choices"] == []


def test_the_manual_names_every_quirk():
    manual = (Path(__file__).parents[2] / "docs" / "wires.md").read_text()
    assert [quirk for _, quirk in EVERY if f"`{quirk}`" not in manual] == []
