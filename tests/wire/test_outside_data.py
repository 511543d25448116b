"""The codecs against OpenAI's own description of its API, and against a real server's replies."""

import json
from dataclasses import replace

import jsonschema
import pytest

from arena.wire import CODECS, sse
from arena.wire.conversation import Rejected, Reply, Usage
from arena.wire.embeddings import embed
from tests.wire.samples import ANSWER, FLAT_WIRES, FULL, body, outside_data

REPLIES = [
    FULL,
    ANSWER,
    Reply("r"),
    Reply("r", refusal="No."),
    replace(FULL, finish="length"),
    replace(ANSWER, finish="content_filter"),
]


def allow_null(node):
    """The file mixes in OpenAPI 3.0's `nullable`, which JSON Schema does not know."""
    return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") is True else node


@pytest.fixture(scope="module")
def check():
    text = outside_data("openai-openapi/openapi.json").read_text()
    components = json.loads(text, object_hook=allow_null)["components"]

    def validate(name, value):
        schema = {"$ref": f"#/components/schemas/{name}", "components": components}
        jsonschema.Draft202012Validator(schema).validate(value)

    return validate


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize(
    ("wire", "whole", "event"),
    [
        ("chat", "CreateChatCompletionResponse", "CreateChatCompletionStreamResponse"),
        ("responses", "Response", "ResponseStreamEvent"),
    ],
)
def test_replies_fit_the_specification(check, wire, whole, event, reply):
    codec = CODECS[wire]
    request = replace(codec.decode_request(body(wire), {}), stream_usage=True)
    check(whole, json.loads(codec.encode_reply(request, reply)))
    events = sse.objects(sse.parse(b"".join(codec.encode_stream(request, reply))))
    assert len(events) >= 2
    for value in events:
        check(event, value)
    with pytest.raises(jsonschema.ValidationError):
        check(whole, events[0])


def test_errors_and_embeddings_fit_the_specification(check):
    check("ErrorResponse", json.loads(CODECS["chat"].encode_error(Rejected("No."))))
    check("CreateEmbeddingResponse", json.loads(embed({"model": "m", "input": "x"})))


def recorded(wire, name, streamed):
    file = f"{wire}_{name}_stream.sse" if streamed else f"{wire}_{name}.json"
    data = outside_data(f"llama-server-replies/{file}").read_bytes()
    return CODECS[wire].decode_reply(data, streamed)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("wire", FLAT_WIRES)
def test_real_replies(wire, streamed):
    called = recorded(wire, "tool", streamed)
    (call,) = called.calls
    assert (call.name, json.loads(call.arguments)) == ("get_price", {"product": "widget"})
    assert len(call.id) >= 32
    assert (called.text, called.finish) == (None, "tool_calls")
    assert called.usage == Usage(238, 31, cached_tokens=237 if streamed else 224)
    said = recorded(wire, "text", streamed)
    assert (said.text, said.finish) == ("The capital of France is Paris.", "stop")
    assert (said.usage.prompt_tokens, said.usage.completion_tokens) == (27, 8)


@pytest.mark.parametrize("wire", FLAT_WIRES)
def test_real_errors_are_not_replies(wire):
    files = list(outside_data("llama-server-replies").glob("error_*.json"))
    assert files
    for file in files:
        with pytest.raises(ValueError, match="not a"):
            CODECS[wire].decode_reply(file.read_bytes(), False)
