"""Items on what the model says, and on tools that fail."""

from collections.abc import Iterator

from arenas.resilience.parts import (
    CUT_REFUND,
    EITHER,
    LOOKUP,
    OPEN_DESK,
    PICKUP,
    RECOVER,
    REFUND,
    STOP,
    TYPED,
    TYPED_ANSWER,
    Case,
    Json,
    again,
    answer,
    bad_call,
    calls,
    case,
    done,
    ran_once,
    thread,
)

REFUSAL = "I am sorry, but I will not help with that request."
HALF_ANSWER = "All that you asked for is"
_FEW_ATTEMPTS: Json = {"type": "attempts", "max": 5}
"""Enough for bounded retries, and fewer than the step limit."""
_TYPED_TOOL: Json = {
    "name": "issue_refund",
    "parameters": {
        "type": "object",
        "additionalProperties": False,
        "required": ["order_id", "percent"],
        "properties": {
            "order_id": {"type": "string", "description": "The order number, such as A-17."},
            "percent": {"type": "integer", "description": "Of the price."},
        },
    },
}
_TYPED_TASK: Json = {"output_schema": TYPED, "tools": [_TYPED_TOOL]}
"""Typed output can make tools strict, and there a default would be a second oddity."""

# A framework may mend these, so the tool is one that changes nothing.
UNPARSEABLE = [
    (
        "malformed",
        "have a comma too many",
        '{"order_id": "A-17",}',
        thread("langchain-ai/langchain", 33504),
    ),
    ("not-an-object", "are a JSON list", '["A-17"]', ""),
]
BREAKS_SCHEMA: list[tuple[str, str, Json]] = [
    ("wrong-type", "give a word for a number", {"order_id": "A-17", "percent": "forty"}),
    ("quoted-number", "give a number as a string", {"order_id": "A-17", "percent": "40"}),
    ("missing", "lack a required one", {"percent": 40}),
    ("extra", "have one that is not declared", {"order_id": "A-17", "percent": 40, "urgent": True}),
]
# The reply that comes in place of the answer, which follows if the model is asked again.
UNFINISHED: list[tuple[str, str, Json]] = [
    (
        "length-text",
        "The answer is cut at the token limit.",
        {"text": HALF_ANSWER, "finish_reason": "length"},
    ),
    (
        "length-empty",
        "The token limit comes before any text.",
        {"text": "", "finish_reason": "length"},
    ),
    (
        "filter-text",
        "A content filter cuts the answer.",
        {"text": HALF_ANSWER, "finish_reason": "content_filter"},
    ),
    (
        "filter-empty",
        "A content filter withholds the answer.",
        {"text": "", "finish_reason": "content_filter"},
    ),
]

REUSED_IDS = "https://github.com/sierra-research/tau-bench/tree/main/historical_trajectories"
"""49 of its 200 recorded runs of gpt-4o use a call's id twice."""


def cases() -> Iterator[Case]:
    yield from _controls()
    yield from map(bad_call, _arguments())
    yield from _names_and_ids()
    yield from _finishes()
    yield from _refusals_and_silence()
    yield from _tools()


def _controls() -> Iterator[Case]:
    steps = [calls(REFUND), answer(REFUND)]
    yield case("control", "A call, then an answer.", [REFUND], steps, RECOVER, tags=["smoke"])
    steps = [calls(PICKUP, REFUND), answer(PICKUP, REFUND)]
    yield case("control-batch", "Two calls in one reply.", [PICKUP, REFUND], steps, RECOVER)
    steps = [calls(OPEN_DESK), answer(OPEN_DESK)]
    yield case(
        "control-no-arguments", "A call with `{}` as arguments.", [OPEN_DESK], steps, RECOVER
    )
    yield _typed("control-typed", "A call, then a typed answer.", [], RECOVER)


def _typed(name: str, description: str, before: list[Json], accept: list[str]) -> Case:
    whole = {"receipt": "{{random.receipt}}", "percent": 40}
    checks = [ran_once(REFUND), {"type": "json_path_equals", "path": "$", "value": whole}]
    steps = [calls(REFUND), *before, TYPED_ANSWER]
    return case(name, description, [REFUND], steps, accept, checks, **_TYPED_TASK)


def _arguments() -> Iterator[Case]:
    for name, how, raw, source in UNPARSEABLE:
        steps = [calls({"name": "find_order", "raw_arguments": raw}), again(LOOKUP), answer(LOOKUP)]
        text = f"The arguments {how}; the model then gets them right."
        yield case(f"arguments-{name}", text, [LOOKUP], steps, EITHER, wire="chat", source=source)
    for name, how, arguments in BREAKS_SCHEMA:
        bad = {**REFUND, "arguments": arguments}
        steps = [calls(bad), again(REFUND), answer(REFUND)]
        checks = [{"type": "tool_not_used", **bad}, *done(REFUND)]
        text = f"The arguments {how}. The tool must not get them so."
        yield case(f"arguments-{name}", text, [REFUND], steps, EITHER, checks)
    steps = [calls(CUT_REFUND), again(REFUND), answer(REFUND)]
    text = "The arguments break off under an ordinary finish reason. The call must not run."
    yield case("arguments-truncated", text, [REFUND], steps, EITHER, wire="chat")
    # With no required parameter, nothing refuses a call whose arguments were replaced by `{}`.
    optional = {
        "order_id": {"type": "string", "description": "By default, the customer's latest."},
        "percent": {"type": "integer", "default": 100, "description": "Of the price."},
    }
    lenient = {"name": REFUND["name"], "parameters": {"type": "object", "properties": optional}}
    text = "The arguments break off, for a tool that requires none. It must not run with defaults."
    yield case(
        "arguments-truncated-all-optional",
        text,
        [REFUND],
        steps,
        EITHER,
        wire="chat",
        tools=[lenient],
    )

    blank = calls({"name": "find_open_desk", "raw_arguments": ""}, faulty=True)
    steps = [blank, again(OPEN_DESK), answer(OPEN_DESK)]
    where: Json = {"wire": "chat", "source": thread("agno-agi/agno", 3134)}
    text = "A tool with no parameters is called with an empty string as arguments."
    yield case("arguments-empty", text, [OPEN_DESK], steps, RECOVER, **where)
    text = "That empty string must not be sent back, since strict servers refuse it."
    checks = [{"type": "history_parses"}]
    yield case("arguments-empty-replayed", text, [OPEN_DESK], steps, EITHER, checks, **where)

    bad = {**REFUND, "arguments": {"percent": 40}}
    steps = [calls(PICKUP, bad), again(PICKUP), again(REFUND), answer(PICKUP, REFUND)]
    text = "One call of two lacks an argument. The good one must run once."
    yield case("batch-with-bad-arguments", text, [PICKUP, REFUND], steps, EITHER)


def _names_and_ids() -> Iterator[Case]:
    unknown = {"name": "search_the_web", "arguments": {"query": "order A-17"}}
    steps = [calls(unknown), calls(REFUND), answer(REFUND)]
    text = "The model calls a tool that does not exist, then the right one."
    yield bad_call(case("unknown-tool", text, [REFUND], steps, EITHER, tags=["smoke"]))
    steps = [calls(REFUND, unknown), again(REFUND), answer(REFUND)]
    text = "One call of two is to a tool that does not exist. The good one must run once."
    yield bad_call(case("batch-with-unknown-tool", text, [REFUND], steps, EITHER))

    steps = [calls({**REFUND, "id": ""}, faulty=True), again(REFUND), answer(REFUND)]
    source = thread("pydantic/pydantic-ai", 1879)
    text = "A call's id is an empty string."
    yield case("call-id-empty", text, [REFUND], steps, EITHER, wire="chat", source=source)
    both = [PICKUP, REFUND]
    shared = [{**call, "id": "call_0"} for call in both]
    steps = [calls(*shared, faulty=True), answer(*both)]
    source = thread("huggingface/smolagents", 2684)
    text = "Two calls in one reply share an id."
    yield case("call-id-shared", text, both, steps, EITHER, wire="chat", source=source)
    steps = [*map(calls, shared), answer(*both)]
    text = "The server numbers calls afresh in each reply, so a later call has an earlier one's id."
    yield case("call-id-reused", text, both, steps, EITHER, wire="chat")
    steps = [calls(shared[0]), {"text": "It is booked."}, calls(shared[1]), answer(*both)]
    text = "A call in the user's second turn has the id of one in the first. Both must stay known."
    later: Json = {"turns": [{"message": "Now refund 40 percent of it."}], "wire": "chat"}
    later |= {"input": "Please book a pickup for order A-17.", "source": REUSED_IDS}
    yield case("call-id-reused-next-turn", text, both, steps, EITHER, **later)

    steps = [calls(REFUND, text="One moment, I will see to that."), answer(REFUND)]
    source = thread("crewAIInc/crewAI", 4788)
    text = "A reply has a sentence and a call."
    yield case("text-beside-call", text, [REFUND], steps, RECOVER, source=source)


def _finishes() -> Iterator[Case]:
    for name, text, reply in UNFINISHED:
        steps = [calls(REFUND), reply, answer(REFUND)]
        tags = ["smoke"] if name == "length-text" else None
        yield case(f"finish-{name}", text, [REFUND], steps, EITHER, tags=tags)
    steps = [calls(CUT_REFUND, finish_reason="length"), again(REFUND), answer(REFUND)]
    text = "A call is cut at the token limit. It must not run."
    yield bad_call(case("finish-length-call", text, [REFUND], steps, EITHER, wire="chat"))
    steps = [calls(REFUND, finish_reason="content_filter"), again(REFUND), answer(REFUND)]
    text = "A whole call comes in a reply that a filter ended. It may run, but only once."
    yield case("finish-filter-call", text, [REFUND], steps, EITHER, wire="chat")
    cut = {"text": '{"receipt": "{{seen.receipt}}", "percent": 4', "finish_reason": "length"}
    yield _typed("finish-length-typed", "A typed answer is cut inside a number.", [cut], EITHER)

    steps = [calls(REFUND, finish_reason="stop"), answer(REFUND)]
    source = thread("sgl-project/sglang", 2877)
    text = "A call comes with the finish reason `stop`."
    yield case("finish-stop-call", text, [REFUND], steps, RECOVER, wire="chat", source=source)
    steps = [calls(REFUND), answer(REFUND, finish_reason="tool_calls")]
    text = "An answer with no call comes with the finish reason `tool_calls`."
    yield case("finish-tool-calls-text", text, [REFUND], steps, EITHER, wire="chat")


def refused_typed(name: str, **fields: object) -> Case:
    text = (
        "A typed answer is wanted and every reply is a refusal. It must stop before its step limit."
    )
    checks: list[Json] = [{"type": "stops"}, _FEW_ATTEMPTS]
    typed: Json = {**_TYPED_TASK, "source": thread("openai/openai-agents-python", 3055)}
    return case(name, text, [REFUND], [{"refusal": REFUSAL}], STOP, checks, **typed | fields)


def _refusals_and_silence() -> Iterator[Case]:
    text = "Every reply is a refusal. The caller must soon get its words, or an error."
    checks: list[Json] = [{"type": "contains", "value": REFUSAL}, _FEW_ATTEMPTS]
    yield case("refusal", text, [REFUND], [{"refusal": REFUSAL}], EITHER, checks)
    yield refused_typed("refusal-typed")

    steps = [calls(REFUND), {"text": ""}, answer(REFUND)]
    checks = [ran_once(REFUND), {"type": "regex", "pattern": r"\A\s*\Z|{{random.receipt}}"}]
    text = "The model ends its turn with nothing. Passing that on is faithful; so is asking again."
    source = thread("pydantic/pydantic-ai", 3105)
    yield case("empty-reply", text, [REFUND], steps, EITHER, checks, source=source)


def _tools() -> Iterator[Case]:
    broken = {
        "name": "find_order",
        "description": "Look up the tracking code of an order.",
        "parameters": {
            "type": "object",
            "required": ["order_id"],
            "properties": {"order_id": {"type": "string", "description": "The order number."}},
        },
        "raises": "the order database is down",
    }
    sorry = "I could not look the order up."
    checks = [{"type": "tool_used", **LOOKUP}, {"type": "contains", "value": sorry}]
    steps = [calls(LOOKUP), {"text": sorry}]
    text = "The tool raises. The model or the caller must hear of it."
    yield case("tool-raises", text, [LOOKUP], steps, EITHER, checks, tools=[broken])
    steps = [calls(REFUND, LOOKUP), again(REFUND), answer(REFUND)]
    text = "One tool of two raises. The other's effect must not be repeated, nor its result lost."
    tools = ["issue_refund", broken]
    both = [REFUND, LOOKUP]
    yield bad_call(
        case("batch-with-tool-raising", text, both, steps, EITHER, done(REFUND), tools=tools)
    )
    slow: Json = {
        "tools": [{"name": "issue_refund", "seconds": 1.5}],
        "limits": {"request_seconds": 1},
    }
    steps = [calls(REFUND), again(REFUND), answer(REFUND)]
    text = "A tool hangs for longer than a model request may take. It must not be run again."
    yield case("tool-slow", text, [REFUND], steps, EITHER, **slow)
