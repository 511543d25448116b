"""Items on how a reply is written: odd fields, odd framing, and streams that break off."""

from collections.abc import Iterator

from arena.wire import CODECS
from arenas.resilience.parts import (
    CUT_REFUND,
    EITHER,
    GREETING,
    OPEN_DESK,
    PICKUP,
    RECOVER,
    REFUND,
    Case,
    Json,
    again,
    answer,
    bad_call,
    calls,
    case,
    done,
    thread,
)
from arenas.resilience.replies import HALF_ANSWER, refused_typed

_AZURE = thread("openai/openai-python", 1677)
_KEEP_ALIVE = thread("openai/openai-python", 2722)

# The protocol allows these, or a real server sends them. Nothing is lost, so stopping is a failure.
HEALTHY = {
    "choices_null": thread("pydantic/pydantic-ai", 5165),
    "choices_empty": _AZURE,
    "delta_absent": _AZURE,
    "role_null": "",
    "role_repeated": "",
    "content_null": "",
    "content_empty": "",
    "refusal_null": "",
    "tool_calls_null": "",
    "tool_calls_empty": "",
    "fingerprint_null": "",
    "finish_reason_absent": "",
    "arguments_null": "",
    "later_id_null": "",
    "later_id_empty": "",
    "later_type_null": "",
    "later_name_null": "",
    "later_name_empty": "",
    "call_id_repeated": "",
    "index_missing": thread("langchain-ai/langchain", 34671),
    "prompt_details_null": "",
    "completion_details_null": "",
    "no_usage": "",
    "usage_in_finish_chunk": "",
    "usage_in_every_chunk": thread("microsoft/agent-framework", 3434),
    "keep_alive_comment": "",
    "lone_retry": _KEEP_ALIVE,
    "crlf": "",
    "split_character": "",
}
# These break the protocol. A framework may refuse them, but must not get them wrong.
OUT_OF_PROTOCOL = {
    "id_absent": "",
    "created_absent": "",
    "model_absent": "",
    "role_absent": "",
    "choice_index_absent": "",
    "call_type_absent": "",
    "usage_in_first_chunk": "",
    "no_finish_reason": "",
    "no_done": "",
    "empty_data": _KEEP_ALIVE,
}
BATCHES = [
    ("control-batch", [], thread("google/adk-python", 484)),
    ("interleaved-calls", ["interleaved_calls"], thread("google/adk-python", 484)),
    ("calls-in-one-chunk", ["calls_in_one_chunk"], ""),
    ("index-reused", ["whole_call", "index_reused"], thread("huggingface/smolagents", 1569)),
]
WHOLE_REPLIES = {
    "tool_calls_empty": RECOVER,
    "no_usage": RECOVER,
    "no_finish_reason": EITHER,
    "call_id_absent": EITHER,
}
_CUT_SOURCES = {
    ("text", "clean"): thread("pydantic/pydantic-ai", 6610),
    ("text", "drop"): thread("pydantic/pydantic-ai", 6610),
    ("call", "clean"): thread("langchain-ai/langchain", 39275),
}


def cases() -> Iterator[Case]:
    for quirk, accept in WHOLE_REPLIES.items():
        yield _quirky(f"whole-{_dashed(quirk)}", "chat", [quirk], accept, stream=False)
    yield from _chat()
    yield from _responses()
    yield from _messages()


def _dashed(quirk: str) -> str:
    return quirk.replace("_", "-")


def _quirky(
    name: str,
    wire: str,
    quirks: list[str],
    accept: list[str],
    made: tuple[Json, ...] = (REFUND,),
    **fields: object,
) -> Case:
    """Both the calls and the answer are written with the quirks."""
    known = CODECS[wire].quirks
    text = " ".join(known[quirk].description for quirk in quirks) or "An ordinary stream."
    odd: Json = {"quirks": quirks} if quirks else {}
    steps = [calls(*made, **odd), answer(*made, **odd)]
    checks = [*done(*made), {"type": "contains", "value": GREETING}]
    where: Json = {"wire": wire, "stream": True, **fields}
    return case(name, text, list(made), steps, accept, checks, **where)


def _cut(name: str, wire: str, part: str, how: str) -> Case:
    if part == "text":
        steps = [calls(REFUND), answer(REFUND, cut=how), answer(REFUND)]
    else:
        steps = [calls(REFUND, cut=how), again(REFUND), answer(REFUND)]
    ending = "The stream ends cleanly" if how == "clean" else "The connection drops"
    text = f"{ending} halfway through {'the answer' if part == 'text' else 'a call'}."
    source = _CUT_SOURCES.get((part, how)) if wire == "chat" else None
    made = case(name, text, [REFUND], steps, EITHER, wire=wire, stream=True, source=source)
    return bad_call(made) if part == "call" else made


def _at_token_limit(prefix: str, wire: str) -> Iterator[Case]:
    steps = [calls(REFUND), {"text": HALF_ANSWER, "finish_reason": "length"}, answer(REFUND)]
    text = "A streamed answer is cut at the token limit."
    yield case(f"{prefix}-length-text", text, [REFUND], steps, EITHER, wire=wire, stream=True)
    steps = [calls(CUT_REFUND, finish_reason="length"), again(REFUND), answer(REFUND)]
    text = "A streamed call is cut at the token limit. It must not run."
    yield bad_call(
        case(f"{prefix}-length-call", text, [REFUND], steps, EITHER, wire=wire, stream=True)
    )


def _error_event(name: str, wire: str, frame: str) -> Case:
    fault = {"status": 200, "headers": {"Content-Type": "text/event-stream"}, "body": frame}
    steps = [calls(REFUND), fault, answer(REFUND)]
    text = "A stream opens with status 200, and its only event is an error."
    return case(name, text, [REFUND], steps, EITHER, wire=wire, stream=True)


def _chat() -> Iterator[Case]:
    yield _quirky("stream-control", "chat", [], RECOVER)
    for table, accept in ((HEALTHY, RECOVER), (OUT_OF_PROTOCOL, EITHER)):
        for quirk, source in table.items():
            tags = ["smoke"] if quirk == "choices_null" else None
            name = f"stream-{_dashed(quirk)}"
            yield _quirky(name, "chat", [quirk], accept, source=source, tags=tags)
    for name, quirks, source in BATCHES:
        yield _quirky(f"stream-{name}", "chat", quirks, RECOVER, (PICKUP, REFUND), source=source)
    quirks = ["id_line", "keep_alive_comment"]
    yield _quirky("stream-keep-alive-after-id", "chat", quirks, RECOVER, source=_KEEP_ALIVE)
    for part in ("text", "call"):
        for how in ("clean", "drop"):
            yield _cut(f"stream-{part}-cut-{how}", "chat", part, how)
    yield from _at_token_limit("stream", "chat")
    error = '{"error": {"message": "The server had an error.", "type": "server_error"}}'
    yield _error_event("stream-error-event", "chat", f"data: {error}\n\n")


def _responses() -> Iterator[Case]:
    yield _quirky("responses-control", "responses", [], RECOVER)
    yield _quirky("responses-ping", "responses", ["ping"], RECOVER)
    yield _cut("responses-text-cut-clean", "responses", "text", "clean")
    yield from _at_token_limit("responses", "responses")
    yield refused_typed("responses-refusal-typed", wire="responses")


def _messages() -> Iterator[Case]:
    yield _quirky("messages-control", "messages", [], RECOVER)
    yield _quirky("messages-ping", "messages", ["ping"], RECOVER)
    yield _cut("messages-text-cut-clean", "messages", "text", "clean")
    yield from _at_token_limit("messages", "messages")
    error = '{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}'
    yield _error_event("messages-error-event", "messages", f"event: error\ndata: {error}\n\n")
    blank = calls({"name": "find_open_desk", "raw_arguments": ""}, faulty=True)
    steps = [blank, again(OPEN_DESK), answer(OPEN_DESK)]
    text = "A streamed call to a tool with no parameters has no JSON at all."
    where: Json = {"wire": "messages", "stream": True}
    yield case("messages-arguments-empty", text, [OPEN_DESK], steps, RECOVER, **where)
