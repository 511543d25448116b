"""The official clients read what the codecs write, and the codecs read what the clients send."""

import json
from dataclasses import replace

import anthropic
import openai
import pytest

from arena.wire import CODECS
from arena.wire.conversation import Call, Rejected, Reply
from tests.wire.samples import ANSWER, CALLS, FULL, TEXT, THOUGHT

ASK = [{"role": "user", "content": "Rain?"}]
both_ways = pytest.mark.parametrize("streamed", [False, True])


def chat(client, messages, streamed):
    if not streamed:
        return client.chat.completions.create(model="m", messages=messages)
    options = {"include_usage": True}
    with client.chat.completions.stream(model="m", messages=messages, stream_options=options) as s:
        return s.get_final_completion()


def respond(client, items, streamed):
    if not streamed:
        return client.responses.create(model="m", input=items)
    with client.responses.stream(model="m", input=items) as stream:
        return stream.get_final_response()


def message(client, messages, streamed):
    if not streamed:
        return client.messages.create(model="m", max_tokens=99, messages=messages)
    with client.messages.stream(model="m", max_tokens=99, messages=messages) as stream:
        return stream.get_final_message()


def assert_echoed(server, signature):
    turn, *results = server.seen.messages[1:]
    assert (turn.text, turn.calls) == (TEXT, CALLS)
    assert [(r.text, r.signature) for r in turn.reasoning] == [(THOUGHT.text, signature)]
    assert [result.call_id for result in results] == ["call_1", "call_2"]


@both_ways
def test_chat_tool_loop(server, gpt, streamed):
    server.reply = FULL
    first = chat(gpt, ASK, streamed)
    usage, turn = first.usage, first.choices[0].message
    assert (usage.total_tokens, usage.prompt_tokens_details.cached_tokens) == (130, 40)
    assert first.choices[0].finish_reason == "tool_calls"
    results = [{"role": "tool", "tool_call_id": c.id, "content": "wet"} for c in turn.tool_calls]
    server.reply = ANSWER
    assert chat(gpt, [*ASK, turn, *results], streamed).choices[0].message.content == ANSWER.text
    assert_echoed(server, "")


@both_ways
def test_responses_tool_loop(server, gpt, streamed):
    server.reply = FULL
    first = respond(gpt, ASK, streamed)
    assert (first.usage.total_tokens, first.usage.input_tokens_details.cached_tokens) == (130, 40)
    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "wet"}
        for call in first.output[2:]
    ]
    server.reply = ANSWER
    assert respond(gpt, [*ASK, *first.output, *results], streamed).output_text == ANSWER.text
    assert_echoed(server, THOUGHT.signature)


@both_ways
def test_messages_tool_loop(server, claude, streamed):
    server.reply = FULL
    first = message(claude, ASK, streamed)
    usage = first.usage
    assert (usage.input_tokens, usage.cache_read_input_tokens, usage.output_tokens) == (60, 40, 30)
    assert first.stop_reason == "tool_use"
    results = [{"type": "tool_result", "tool_use_id": call.id} for call in first.content[2:]]
    turns = [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
    server.reply = ANSWER
    assert message(claude, [*ASK, *turns], streamed).content[0].text == ANSWER.text
    assert_echoed(server, THOUGHT.signature)


@both_ways
def test_refusals(server, gpt, claude, streamed):
    server.reply = Reply("r", refusal="I will not.")
    assert chat(gpt, ASK, streamed).choices[0].message.refusal == "I will not."
    assert respond(gpt, ASK, streamed).output[0].content[0].refusal == "I will not."
    refused = message(claude, ASK, streamed)
    assert (refused.stop_reason, refused.stop_details.explanation) == ("refusal", "I will not.")


@both_ways
def test_lone_surrogates_arrive(server, gpt, claude, streamed):
    server.reply = Reply("r", "a\\\ud83db")
    assert chat(gpt, ASK, streamed).choices[0].message.content == server.reply.text
    assert respond(gpt, ASK, streamed).output_text == server.reply.text
    assert message(claude, ASK, streamed).content[0].text == server.reply.text


def test_chat_streams_usage_only_when_asked(server, gpt):
    server.reply = ANSWER
    chunks = list(gpt.chat.completions.create(model="m", messages=ASK, stream=True))
    assert sum(bool(chunk.choices[0].delta.content) for chunk in chunks) == 3
    assert not any("usage" in chunk.model_fields_set for chunk in chunks)


def test_messages_streams_broken_arguments(server, claude):
    server.reply = Reply("r", calls=(Call("c", "f", '{"a": [1,'),), finish="length")
    events = claude.messages.create(model="m", max_tokens=9, messages=ASK, stream=True)
    pieces = [event.delta.partial_json for event in events if event.type == "content_block_delta"]
    assert "".join(pieces) == '{"a": [1,'


def test_openai_errors(gpt):
    with pytest.raises(openai.BadRequestError) as caught:
        gpt.responses.create(model="m", input="x", previous_response_id="resp_gone")
    error = caught.value
    assert (error.type, error.param) == ("invalid_request_error", "previous_response_id")
    assert error.code == "previous_response_not_found"


@pytest.mark.parametrize(
    ("status", "kind"),
    [(400, "invalid_request_error"), (429, "rate_limit_error"), (500, "api_error")],
)
def test_anthropic_errors(server, claude, status, kind):
    server.reply = Rejected("No.", status=status)
    with pytest.raises(anthropic.APIStatusError) as caught:
        message(claude, ASK, False)
    assert caught.value.body["error"] == {"type": kind, "message": "No."}


# The openai client fails on `lone_retry` and `empty_data`, which is for the arenas to report.
@pytest.mark.parametrize(
    "quirk", ["ping", "id_line", "keep_alive_comment", "crlf", "split_character"]
)
def test_clients_read_legal_framing(server, gpt, claude, quirk):
    server.reply = replace(FULL, quirks=(quirk,))
    assert message(claude, ASK, True).content[3].input == json.loads(CALLS[1].arguments)
    assert respond(gpt, ASK, True).output_text == TEXT
    if quirk in CODECS["chat"].quirks:
        assert chat(gpt, ASK, True).choices[0].message.content == TEXT
