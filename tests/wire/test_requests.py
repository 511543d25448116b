import json

import pytest

from arena.wire import CODECS
from arena.wire.conversation import Call, Message, OfferedTool, Rejected
from tests.wire.samples import DROP, FLAT_WIRES, SCHEMA, body

CALL = Call("c1", "weather", '{"city": "Oslo"}')
HISTORY = (
    Message("system", "Be brief."),
    Message("user", "Rain?\nOslo"),
    Message("assistant", "Checking.", (CALL,)),
    Message("tool", "wet", call_id="c1"),
)
USER = {"role": "user", "content": "Hello"}
CLOSED = {**SCHEMA, "additionalProperties": False, "required": ["city"]}
NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
FREE_MAP = {**CLOSED, "properties": {"city": {"type": ["object", "null"]}}}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": []}
MARKED = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}}
CHAT_CALL = body("chat")["messages"][2]["tool_calls"][0]
TOOL_USE = body("messages")["messages"][1]["content"][1]
TOOL_RESULT = body("messages")["messages"][2]["content"][0]

REFUSED_EVERYWHERE = [
    ({"model": DROP}, "'model'"),
    ({"model": ""}, "'model'"),
    ({"model": 4}, "expected a string"),
    ({"temperature": "hot"}, "expected a number"),
    ({"temperature": True}, "expected a number"),
    ({"temperature": 2.5}, "'temperature'"),
    ({"top_p": 10**400}, "'top_p'"),
    ({"stream": "yes"}, "'stream'"),
    ({"tools": {}}, "'tools'"),
    ({"tools.0": "weather"}, "'tools[0]'"),
    ({"tool_choice": "always"}, "'tool_choice'"),
]
REFUSED = {
    "chat": [
        ({"messages": DROP}, "Missing required parameter: 'messages'"),
        ({"messages": []}, "empty array"),
        ({"messages.3": DROP}, "no response: c1"),
        ({"messages.+3": USER}, "no response: c1"),
        ({"messages.2": DROP}, "none has the id 'c1'"),
        ({"messages.3.tool_call_id": "c2"}, "none has the id 'c2'"),
        ({"messages.3.tool_call_id": DROP}, "messages[3].tool_call_id"),
        ({"messages.3.content": {"sky": "wet"}}, "messages[3].content"),
        ({"messages.+1": {"role": "assistant", "content": None}}, "messages[1].content"),
        ({"messages.+1": {"role": "assistant"}}, "messages[1].content"),
        ({"messages.1.role": "human"}, "messages[1].role"),
        ({"messages.1.name": "Ann Lee"}, "messages[1].name"),
        ({"messages.1.content.0.text": DROP}, "content[0].text"),
        ({"messages.2.tool_calls": []}, "empty array"),
        ({"messages.2.tool_calls.0.id": None}, "tool_calls[0].id"),
        ({"messages.2.tool_calls.0.function.name": "a b"}, "does not match"),
        ({"messages.2.tool_calls.0.function.arguments": {}}, "function.arguments"),
        ({"tools": [], "tool_choice": "auto"}, "only allowed when"),
        ({"tools.0.type": DROP}, "tools[0].type"),
        ({"tools.0.function.name": "sky.weather"}, "does not match"),
        ({"tools.0.function.name": "weather\n"}, "does not match"),
        ({"tools.0.function.name": "w" * 129}, "does not match"),
        ({"tools.0.function.parameters": {"type": "string"}}, "type 'object'"),
        ({"tools.0.function.strict": True}, "additionalProperties"),
        ({"tools": DROP, "tool_choice": "auto"}, "only allowed when 'tools'"),
        ({"tools": DROP, "parallel_tool_calls": False}, "only allowed when 'tools'"),
        ({"tool_choice": {"type": "function", "function": {"name": "tide"}}}, "'tide'"),
        ({"stream_options": {"include_usage": True}}, "only allowed when 'stream'"),
        ({"max_tokens": 0}, "'max_tokens'"),
        (
            {"messages.2.tool_calls.+1": CHAT_CALL, "messages.+4": body("chat")["messages"][3]},
            "Duplicate value for 'tool_call_id'",
        ),
        ({"tools.0.function.strict": True, "tools.0.function.parameters": FREE_MAP}, "additional"),
        (
            {
                "tools.0.function.strict": True,
                "tools.0.function.parameters": {"type": "object", "additionalProperties": False},
            },
            "must have 'properties'",
        ),
        ({"response_format": {"type": "json_object"}}, "the word 'json'"),
        ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"name": "List[int]"}}},
            "does not match",
        ),
    ],
    "responses": [
        ({"input": DROP}, "Missing required parameter: 'input'"),
        ({"input": 3}, "'input'"),
        ({"input.3": DROP}, "No tool output found for function call c1"),
        ({"input.2": DROP}, "No tool call found"),
        ({"input.+4": body("responses")["input"][2]}, "No tool output found"),
        ({"input.0.role": "tool"}, "input[0].role"),
        ({"input.1.content": DROP}, "input[1].content"),
        ({"input.0.content.0.type": "text"}, "'input_text'"),
        ({"input.2.arguments": {}}, "input[2].arguments"),
        ({"input.3.output": {"sky": "wet"}}, "input[3].output"),
        ({"previous_response_id": "resp_gone"}, "'resp_gone' not found"),
        ({"tools": body("chat")["tools"]}, "tools[0].name"),
        ({"tools.0.name": "the weather"}, "does not match"),
        (
            {"tools.0.strict": True, "tools.0.parameters": {**CLOSED, "required": []}},
            "lacks 'city'",
        ),
        ({"tools": DROP, "tool_choice": "required"}, "with 'tools'"),
        ({"tool_choice": {"type": "function", "name": "tide"}}, "'tide'"),
        ({"input.2": {"type": "item_reference", "id": "fc_gone"}}, "'fc_gone' not found"),
        ({"input.+1": THOUGHT, "store": False}, "'rs_1' not found"),
        ({"input.+1": THOUGHT, "input.+2": THOUGHT}, "Duplicate item"),
        ({"max_output_tokens": 15}, "'max_output_tokens'"),
        ({"text": {"format": {"type": "json_schema", "schema": SCHEMA}}}, "text.format.name"),
        ({"text": {"format": {"type": "json_object"}}}, "the word 'json'"),
        (
            {
                "text": {
                    "format": {
                        "type": "json_schema",
                        "name": "a",
                        "strict": True,
                        "schema": {"$defs": {"a": {"anyOf": [{"items": SCHEMA}]}}},
                    }
                }
            },
            "additionalProperties",
        ),
    ],
    "messages": [
        ({"max_tokens": DROP}, "'max_tokens'"),
        ({"max_tokens": "9"}, "'max_tokens'"),
        ({"messages": DROP}, "'messages'"),
        ({"messages": []}, "at least one"),
        ({"temperature": 1.5}, "'temperature'"),
        ({"messages.2": DROP}, "without `tool_result` blocks immediately after: c1"),
        ({"messages.+2": USER}, "without `tool_result`"),
        ({"messages.1": DROP}, "unexpected `tool_use_id`"),
        ({"messages.2.content.+1": TOOL_RESULT}, "unexpected `tool_use_id`"),
        ({"messages.2.content.+0": {"type": "text", "text": "x"}}, "before any text"),
        ({"messages.1.content.+2": TOOL_USE}, "must be unique"),
        ({"messages.1.content.1.id": ""}, "does not match"),
        ({"messages.1.content.1.input": "{}"}, "expected an object"),
        ({"messages.1.content.0.text": ""}, "non-empty"),
        ({"messages.1.content.+0": {"type": "thinking", "thinking": "x"}}, "signature"),
        ({"messages.1.role": "user"}, "belongs in 'assistant'"),
        ({"messages.2.role": "tool"}, "messages[2].role"),
        ({"messages.2.content.0.content": {"sky": "wet"}}, "content[0].content"),
        ({"messages.0.content": None}, "messages[0].content"),
        ({"messages.+1": {"role": "assistant", "content": []}}, "may be empty"),
        ({"system": [MARKED] * 5}, "Found 5"),
        ({"tools.0.name": "the weather"}, "does not match"),
        ({"tools.0.input_schema": DROP}, "input_schema"),
        ({"tools.0.input_schema": {}}, "type 'object'"),
        ({"tools": body("messages")["tools"] * 2}, "must be unique"),
        ({"tools": DROP, "tool_choice": {"type": "any"}}, "providing tools"),
        ({"tool_choice": {"type": "required"}}, "tool_choice.type"),
        ({"tool_choice": {"type": "tool", "name": "tide"}}, "'tide'"),
    ],
}
ACCEPTED_EVERYWHERE = [
    {"not_a_field": [1]},
    dict.fromkeys(["tools", "tool_choice", "temperature", "stream", "stream_options", "text"]),
]
ACCEPTED = {
    "chat": [
        {"messages.2.tool_calls.0.function.arguments": '{"city": '},
        {"messages.2.tool_calls.0.id": "", "messages.3.tool_call_id": ""},
        {"messages.+4": body("chat")["messages"][2], "messages.+5": body("chat")["messages"][3]},
        {"tools.0.function.strict": True, "tools.0.function.parameters": NO_ARGUMENTS},
        {"messages.2.content": None, "messages.2.refusal": None, "messages.2.name": None},
        {"messages.+1": {"role": "assistant", "content": "", "tool_calls": None}},
        {"messages.+1": {"role": "assistant", "content": None, "refusal": "No."}},
        {"messages.1.content.+0": {"type": "image_url", "image_url": {"url": "data:,"}}},
        {"tools.+1": {"type": "custom", "custom": {"name": "sql"}}},
        {"tools.0.function": {"name": "weather", "description": None}},
        {"tools.0.function.strict": True, "tools.0.function.parameters": CLOSED},
    ],
    "responses": [
        {"input": "Hello", "tools": [], "tool_choice": "auto", "parallel_tool_calls": True},
        {"input.2.arguments": "{"},
        {"input.+3": USER},
        {"input.2": {"type": "item_reference", "id": "fc_elsewhere"}, "conversation": "conv_1"},
        {"input.+1": THOUGHT | {"encrypted_content": "x"}, "store": False},
        {"input.+1": THOUGHT},
        {"input.+1": {"type": "web_search_call", "id": "ws_1"}, "tools.+0": {"type": "web_search"}},
        {"input.2": DROP, "conversation": "conv_1"},
    ],
    "messages": [
        {"messages.+1": {"role": "system", "content": "Now in Norway."}},
        {"messages.+2": {"role": "assistant", "content": "One moment."}},
        {"messages.+3": USER},
        {"messages.+3": {"role": "assistant", "content": ""}},
        {"messages.2.content.0.content": DROP},
        {"tools": [], "tool_choice": {"type": "auto"}},
        {"tools.+0": {"type": "web_search_20250305", "name": "web_search"}},
    ],
}


def decode(wire, edits=None, stored=None):
    return CODECS[wire].decode_request(body(wire, edits), stored or {})


@pytest.mark.parametrize("wire", CODECS)
def test_every_wire_reads_the_same_conversation(wire):
    request = decode(wire)
    assert request.messages == HISTORY
    assert request.tools == (OfferedTool("weather", "Sky.", SCHEMA),)
    assert (request.model, request.temperature, request.tool_choice) == ("m", 0.5, "auto")
    settings = CODECS[wire].places.get("temperature", "temperature")
    assert request.parameters.keys() - {"max_tokens"} == {"model", settings}


@pytest.mark.parametrize(
    ("wire", "edits", "words"),
    [(wire, *case) for wire in FLAT_WIRES for case in REFUSED_EVERYWHERE + REFUSED[wire]],
)
def test_refused_unless_lenient(wire, edits, words):
    with pytest.raises(Rejected) as caught:
        decode(wire, edits)
    assert caught.value.status == 400
    assert words in json.loads(CODECS[wire].encode_error(caught.value))["error"]["message"]
    request = CODECS[wire].decode_request(body(wire, edits), {}, strict=False)
    if not edits.keys() & {"messages", "input"}:
        assert any(m.text in ("wet", "Checking.") for m in request.messages)


@pytest.mark.parametrize(
    ("wire", "edits"),
    [(wire, case) for wire in FLAT_WIRES for case in ACCEPTED_EVERYWHERE + ACCEPTED[wire]],
)
def test_accepted(wire, edits):
    assert decode(wire, edits).messages[0] == HISTORY[0]
    lenient = CODECS[wire].decode_request(body(wire, edits), {}, strict=False)
    assert repr(lenient) == repr(decode(wire, edits))


CONTROLS = {
    "chat": {
        "tool_choice": {"type": "function", "function": {"name": "weather"}},
        "parallel_tool_calls": False,
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}},
        "stream_options": {"include_usage": True},
    },
    "responses": {
        "tool_choice": {"type": "function", "name": "weather"},
        "parallel_tool_calls": False,
        "text": {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA}},
    },
    "messages": {
        "tool_choice": {"type": "tool", "name": "weather", "disable_parallel_tool_use": True},
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
}


@pytest.mark.parametrize("wire", FLAT_WIRES)
def test_controls(wire):
    request = decode(wire, {**CONTROLS[wire], "stream": True})
    assert (request.tool_choice, request.forced_tool) == ("required", "weather")
    assert (request.parallel_calls, request.response_schema) == (False, SCHEMA)
    assert (request.stream, request.stream_usage, request.json_mode) == (True, True, False)


def test_json_mode():
    edits = {"response_format": {"type": "json_object"}, "messages.0.content": "Reply in JSON."}
    assert decode("chat", edits).json_mode


def test_previous_response_carries_everything_but_instructions():
    first = decode("responses", {"input": [{"role": "system", "content": "Kept."}, USER]})
    stored = {"r1": (*first.messages, HISTORY[2])}
    result = body("responses")["input"][3]
    edits = {"previous_response_id": "resp_r1", "instructions": "New.", "input": [result]}
    texts = [message.text for message in decode("responses", edits, stored).messages]
    assert texts == ["New.", "Kept.", "Hello", "Checking.", "wet"]
    with pytest.raises(Rejected, match="No tool output"):
        decode("responses", {**edits, "input": "Well?"}, stored)


def test_item_references_are_followed():
    edits = {"input.1": {"id": "msg_r1"}, "input.2": {"type": "item_reference", "id": "fc_r1_0"}}
    assert decode("responses", edits, {"r1": HISTORY[:3]}).messages == HISTORY


def test_cache_markers_and_error_results():
    edits = {
        "system": [MARKED],
        "tools.0.cache_control": MARKED["cache_control"],
        "messages.2.content.0.is_error": True,
        "messages.2.content.+1": MARKED,
    }
    request = decode("messages", edits)
    assert request.cache_markers == 3
    result = Message("tool", "wet", call_id="c1", is_error=True)
    assert request.messages[-2:] == (result, Message("user", "x"))
