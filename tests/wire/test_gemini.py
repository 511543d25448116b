"""Google's own client reads what the codec writes, and the codec refuses what Gemini does."""

import json

import pytest
from google import genai
from google.genai import errors, types

from arena.wire import CODECS
from arena.wire.conversation import Rejected, Reply
from tests.wire.samples import ANSWER, CALLS, DROP, FULL, SCHEMA, TEXT, THOUGHT, body

MODEL = "gemini-3.5-flash"
ASK = types.Content(role="user", parts=[types.Part(text="Rain?")])
SIGNED = {"contents.1.parts.1.thoughtSignature": "c2ln", "model": MODEL}
USER = {"role": "user", "parts": [{"text": "And now?"}]}
both_ways = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture
def ask(server):
    url, direct = f"http://127.0.0.1:{server.server_port}", {"trust_env": False}
    options = types.HttpOptions(base_url=url, client_args=direct, async_client_args=direct)
    with genai.Client(api_key="dummy", vertexai=False, http_options=options) as client:

        def ask(contents, streamed, **config):
            given = {"model": MODEL, "contents": contents, "config": config}
            if streamed:
                return list(client.models.generate_content_stream(**given))
            return [client.models.generate_content(**given)]

        yield ask


@both_ways
@pytest.mark.parametrize("reply", [FULL, Reply("r", TEXT, CALLS, "tool_calls", usage=FULL.usage)])
def test_a_tool_loop(server, ask, streamed, reply):
    server.reply = reply
    chunks = ask([ASK], streamed)
    usage, turns = chunks[-1].usage_metadata, [chunk.candidates[0].content for chunk in chunks]
    assert (usage.total_token_count, usage.cached_content_token_count) == (130, 40)
    results = [
        types.Part(
            function_response={"id": call.id, "name": call.name, "response": {"result": "wet"}}
        )
        for call in chunks[-1].function_calls
    ]
    server.reply = ANSWER
    last = ask([ASK, *turns, types.Content(role="user", parts=results)], streamed)
    assert "".join(chunk.text for chunk in last) == ANSWER.text
    seen = server.seen
    said = [each for each in seen.messages if each.role == "assistant"]
    assert (seen.model, seen.stream) == (MODEL, streamed)
    assert ("".join(each.text for each in said), said[-1].calls) == (TEXT, CALLS)
    thoughts = [thought for each in said for thought in each.reasoning]
    echoed = tuple("".join(getattr(t, key) for t in thoughts) for key in ("text", "signature"))
    assert echoed == ((THOUGHT.text, THOUGHT.signature) if reply.reasoning else ("", ""))
    assert [(m.call_id, m.text) for m in seen.messages[-2:]] == [(c.id, "wet") for c in CALLS]


def test_the_clients_schemas_and_controls_are_read(server, ask):
    def weather(city: str, days: int | None = None) -> str:
        """Sky."""

    server.reply = ANSWER
    forced = {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["weather"]}}
    declared = types.FunctionDeclaration.from_callable_with_api_option(callable=weather)
    tools = [types.Tool(function_declarations=[declared])]
    ask("Rain?", False, tools=tools, tool_config=forced, response_json_schema=SCHEMA, temperature=1)
    seen = server.seen
    assert (seen.forced_tool, seen.response_schema, seen.temperature) == ("weather", SCHEMA, 1)
    assert seen.tools[0].parameters["properties"]["city"]["type"] == "string"


@both_ways
def test_a_refusal_and_an_error(server, ask, streamed):
    server.reply = Reply("r", refusal="I will not.")
    assert ask([ASK], streamed)[-1].candidates[0].finish_reason == types.FinishReason.SAFETY
    server.reply = Rejected("Slow down.", status=429)
    with pytest.raises(errors.ClientError) as caught:
        ask([ASK], streamed)
    assert (caught.value.status, caught.value.message) == ("RESOURCE_EXHAUSTED", "Slow down.")


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"model": MODEL}, "missing a thought_signature"),
        ({"contents": []}, "not specified"),
        ({"contents.2": DROP}, "no response: c1"),
        ({"contents.+2": USER}, "no response: c1"),
        ({"contents.1": DROP}, "immediately after a function call"),
        ({"contents.0": DROP}, "must come after a user turn"),
        ({"contents.0.parts": []}, "must not be empty"),
        ({"contents.0.role": "assistant"}, "valid role"),
        ({"contents.2.parts.0.functionResponse.response": "wet"}, "functionResponse.response"),
        ({"contents.1.parts.1.functionCall.args": "{}"}, "functionCall.args"),
        ({"tools.0.functionDeclarations.0.name": "1st"}, "does not match"),
        ({"tools.0.functionDeclarations.0.parameters": SCHEMA}, "must not be set beside"),
        ({"generationConfig.responseSchema": {"items": {"const": 1}}}, 'Unknown name "const"'),
        ({"generationConfig.temperature": 2.5}, "'temperature'"),
        ({"toolConfig": {"functionCallingConfig": {"allowedFunctionNames": ["x"]}}}, "subset"),
    ],
)
def test_refused_unless_lenient(edits, words):
    codec = CODECS["gemini"]
    with pytest.raises(Rejected) as caught:
        codec.decode_request(body("gemini", edits), {})
    assert words in json.loads(codec.encode_error(caught.value))["error"]["message"]
    assert codec.decode_request(body("gemini", edits), {}, strict=False).messages


@pytest.mark.parametrize(
    "edits",
    [
        SIGNED,
        {"model": MODEL, "contents.+3": USER},
        {"model": "gemini-2.5-flash"},
        {
            "contents.1.parts.1.functionCall.id": DROP,
            "contents.2.parts.0.functionResponse.id": DROP,
        },
        {"systemInstruction": DROP, "system_instruction": {"parts": {"text": "Be brief."}}},
    ],
)
def test_accepted(edits):
    system, _, turn, result, *_ = (
        CODECS["gemini"].decode_request(body("gemini", edits), {}).messages
    )
    assert (system.text, result.text, result.call_id) == ("Be brief.", "wet", turn.calls[0].id)


def test_a_blocked_prompt_is_a_filtered_reply():
    blocked = b'{"promptFeedback": {"blockReason": "SAFETY"}}'
    assert CODECS["gemini"].decode_reply(blocked, False).finish == "content_filter"
