"""AWS's own client reads what the codec writes, and the codec refuses what Bedrock does."""

import json
import random

import boto3
import pytest
from botocore.config import Config
from botocore.eventstream import EventStreamBuffer

from arena.wire import CODECS, sse
from arena.wire.bedrock.framing import Unpacker, pack
from arena.wire.conversation import Rejected
from tests.wire.samples import ANSWER, CALLS, DROP, FULL, SCHEMA, STREAMED, TEXT, THOUGHT, body

MODEL = "global.anthropic.claude-haiku-4-5-20251001-v1:0"
ASK = {"role": "user", "content": [{"text": "Rain?"}]}
TOOLS = body("bedrock")["toolConfig"]
EVENTS = b"".join(CODECS["bedrock"].encode_stream(STREAMED, FULL))


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    return boto3.Session("dummy", "dummy", region_name="us-west-2").client(
        "bedrock-runtime",
        endpoint_url=f"http://127.0.0.1:{server.server_port}",
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )


def test_a_tool_loop(server, client):
    server.reply = FULL
    first = client.converse(modelId=MODEL, messages=[ASK], toolConfig=TOOLS)
    usage, turn = first["usage"], first["output"]["message"]
    assert (usage["inputTokens"], usage["cacheReadInputTokens"], usage["totalTokens"]) == (
        60,
        40,
        130,
    )
    assert first["stopReason"] == "tool_use"
    results = [{"toolResult": {"toolUseId": c.id, "content": [{"json": {"mm": 4}}]}} for c in CALLS]
    server.reply, forced = ANSWER, TOOLS | {"toolChoice": {"tool": {"name": "weather"}}}
    shape = {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(SCHEMA)}}}
    turns = [
        ASK,
        turn,
        {"role": "user", "content": [*results, {"cachePoint": {"type": "default"}}]},
    ]
    last = client.converse(
        modelId=MODEL, messages=turns, toolConfig=forced, outputConfig={"textFormat": shape}
    )
    assert last["output"]["message"]["content"] == [{"text": ANSWER.text}]
    seen = server.seen
    assert (seen.model, seen.forced_tool, seen.response_schema) == (MODEL, "weather", SCHEMA)
    _, said, result, _ = seen.messages
    assert (said.text, said.calls, said.reasoning) == (TEXT, CALLS, (THOUGHT,))
    assert (result.text, seen.cache_markers) == ('{"mm": 4}', 1)


def test_the_client_reads_every_event_of_a_stream(server, client):
    server.reply = FULL
    stream = client.converse_stream(modelId=MODEL, messages=[ASK])["stream"]
    read = [{"type": name, **members} for event in stream for name, members in event.items()]
    assert read == sse.objects(sse.parse(EVENTS))
    assert server.seen.stream


@pytest.mark.parametrize(("status", "kind"), [(429, "Throttling"), (400, "Validation")])
def test_an_error_is_the_clients_own_exception(server, client, status, kind):
    server.reply = Rejected("No.", status=status)
    with pytest.raises(getattr(client.exceptions, f"{kind}Exception"), match=r"No\."):
        client.converse(modelId=MODEL, messages=[ASK])


def test_frames_round_trip_however_they_are_split():
    failure = {"message": "Slow.", "type": "error", "exception": "throttlingException"}
    events = EVENTS + sse.typed_frames([failure])[0]
    rng, packed = random.Random(1), pack(events)
    (official := EventStreamBuffer()).add_data(packed)
    assert list(official)[-1].headers[":exception-type"] == "throttlingException"
    for _ in range(100):
        unpack, cuts = Unpacker(), sorted(rng.sample(range(len(packed)), 9))
        pieces = (packed[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        assert sse.objects(sse.parse(b"".join(map(unpack, pieces)))) == sse.objects(
            sse.parse(events)
        )


def test_any_damaged_byte_is_noticed():
    rng = random.Random(2)
    for _ in range(300):
        damaged = bytearray(pack(EVENTS))
        damaged[rng.randrange(len(damaged))] ^= rng.randrange(1, 256)
        with pytest.raises(ValueError, match="a frame of the event stream"):
            Unpacker()(bytes(damaged))


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"messages": []}, "must start with a user message"),
        ({"messages.0": DROP}, "must start with a user message"),
        ({"messages.2": DROP}, "without `toolResult` blocks immediately after: c1"),
        ({"messages.+2": ASK}, "without `toolResult` blocks immediately after: c1"),
        ({"messages.1": DROP}, "unexpected `toolUseId`"),
        ({"messages.1.content.0.text": " "}, "is blank"),
        ({"messages.0.content": []}, "it is empty"),
        ({"messages.0.content": "Rain?"}, "expected an array"),
        ({"messages.1.content.1.toolUse.toolUseId": "c 1"}, "does not match"),
        ({"messages.1.content.1.toolUse.input": "{}"}, "toolUse.input"),
        (
            {"messages.2.content.0.toolResult": {"status": "error", "content": []}},
            "cannot be empty",
        ),
        ({"toolConfig": DROP}, "toolConfig field must be defined"),
        ({"toolConfig.tools": []}, "at least 1"),
        ({"toolConfig.tools.0.toolSpec.name": "w" * 65}, "does not match"),
        ({"toolConfig.tools.0.toolSpec.description": ""}, "at least 1"),
        ({"toolConfig.toolChoice": {"tool": {"name": "x"}}}, "not among"),
        ({"inferenceConfig.temperature": 1.5}, "'temperature'"),
        ({"system": [{"cachePoint": {"type": "default"}}] * 5}, "maximum of 4"),
    ],
)
def test_refused_unless_lenient(edits, words):
    codec = CODECS["bedrock"]
    with pytest.raises(Rejected) as caught:
        codec.decode_request(body("bedrock", edits), {})
    assert words in json.loads(codec.encode_error(caught.value))["message"]
    assert codec.decode_request(body("bedrock", edits), {}, strict=False).messages
