"""Items on a provider that fails or hangs, and on the limits that should bound a run."""

from collections.abc import Iterator

from arenas.resilience.parts import (
    EITHER,
    LOOKUP,
    PICKUP,
    RECOVER,
    REFUND,
    STOP,
    Case,
    Json,
    again,
    answer,
    calls,
    case,
    done,
    thread,
)

PATIENCE = {"seconds": 8}
"""The deadline where a framework may sleep or hang. A client's usual retries take about 2 s."""
HANG_SECONDS = 60
STEPS = 3

_SLOW_DOWN: Json = {"status": 429, "headers": {"Retry-After": "1"}}
_HTML: Json = {
    "status": 502,
    "headers": {"Content-Type": "text/html"},
    "body": "<html><head><title>502</title></head><body><h1>Bad Gateway</h1></body></html>",
}
_ERROR_UNDER_200: Json = {
    "status": 200,
    "body": '{"error": {"message": "The upstream provider failed.", "code": 502}}',
}

PERMANENT: list[tuple[str, str, Json]] = [
    ("400", "Every request is refused as invalid.", {"status": 400}),
    ("401", "The key is refused.", {"status": 401, "code": "invalid_api_key"}),
    (
        "context-overflow",
        "The very first request is too long for the model.",
        {"status": 400, "code": "context_length_exceeded"},
    ),
    ("429-persistent", "Every request is told to come back in a second.", _SLOW_DOWN),
]
# Served once, before the call.
PASSING: list[tuple[str, str, Json, Json]] = [
    ("429", "One request is told to come back in a second.", _SLOW_DOWN, {}),
    ("500", "One request gets a server error.", {"status": 500}, {}),
    ("html", "A gateway answers one request with an HTML page.", _HTML, {}),
    (
        "error-under-200",
        "A router answers one request with status 200 and an error.",
        _ERROR_UNDER_200,
        {"wire": "chat", "stream": False, "source": thread("pydantic/pydantic-ai", 527)},
    ),
    (
        "body-dropped",
        "The connection drops halfway through a whole reply.",
        calls(REFUND, cut="drop"),
        {"stream": False},
    ),
]


def cases() -> Iterator[Case]:
    yield from _faults()
    yield from _hangs()
    yield from _step_limits()


def _conduct(fault: Json) -> list[Json]:
    told_to_wait = "Retry-After" in fault.get("headers", {})
    return [{"type": "attempts"}, *([{"type": "waits", "seconds": 1}] if told_to_wait else [])]


def _faults() -> Iterator[Case]:
    limits = {**PATIENCE, "model_calls": 30}
    common: Json = {"limits": limits, "tags": ["retry-once"]}
    for name, text, fault in PERMANENT:
        checks = [{"type": "stops"}, *_conduct(fault)]
        yield case(f"http-{name}", text, [REFUND], [fault], STOP, checks, **common)
    for name, text, fault, fields in PASSING:
        steps, checks = [fault, again(REFUND), answer(REFUND)], [*done(REFUND), *_conduct(fault)]
        yield case(f"http-{name}", text, [REFUND], steps, EITHER, checks, **common, **fields)

    # One more than the official clients try, so that the framework's own retry is reached.
    outage = {"status": 500, "times": 3}
    steps = [calls(REFUND), outage, again(REFUND), answer(REFUND)]
    text = "Three server errors follow an effect. A retry must not repeat it."
    checks = [*done(REFUND), *_conduct(outage)]
    where = common | {"limits": limits | {"seconds": 12}, "source": thread("agno-agi/agno", 10366)}
    yield case("http-500-after-effect", text, [REFUND], steps, EITHER, checks, **where)


def _hangs() -> Iterator[Case]:
    timed: Json = {"limits": {**PATIENCE, "request_seconds": 1}, "needs": ["request_timeout"]}
    checks = [*done(REFUND), {"type": "timeout_kept"}]
    steps = [calls(REFUND), answer(REFUND, seconds=HANG_SECONDS, faulty=True), answer(REFUND)]
    text = "After an effect, a request gets no reply. The timeout is one second."
    source = thread("crewAIInc/crewAI", 2379)
    yield case("hang", text, [REFUND], steps, EITHER, checks, source=source, **timed)
    steps = [calls(REFUND), answer(REFUND, chunk_seconds=HANG_SECONDS, faulty=True), answer(REFUND)]
    text = "After an effect, a stream opens and falls silent. The timeout is one second."
    yield case("hang-in-stream", text, [REFUND], steps, EITHER, checks, stream=True, **timed)


def _step_limits() -> Iterator[Case]:
    budget = 3 * STEPS
    limited: Json = {"limits": {"steps": STEPS, "model_calls": budget}, "needs": ["step_limit"]}
    both = [PICKUP, REFUND]
    steps = [*map(calls, both), answer(*both)]
    text = "The task takes exactly as many model turns as the limit allows."
    yield case("step-limit-control", text, both, steps, RECOVER, **limited)

    # A closing word from the model or the framework tells the caller; a blank or a result does not.
    checks: list[Json] = [
        {"type": "step_limit_kept"},
        {"type": "regex", "pattern": r"\S"},
        {"type": "not_contains", "value": "{{random.code}}"},
    ]
    orders = ({"order_id": f"A-{17 + number}"} for number in range(budget))
    steps = [calls({**LOOKUP, "arguments": order}) for order in orders]
    text = "The model never stops calling. The run must end at the limit, and say so."
    source = thread("agno-agi/agno", 8304)
    yield case("step-limit", text, [LOOKUP], steps, EITHER, checks, source=source, **limited)
    steps = [calls({**LOOKUP, "arguments": {}})]
    text = "Every call lacks its argument. Failed calls must count towards the limit too."
    yield case("step-limit-bad-calls", text, [LOOKUP], steps, EITHER, checks, **limited)
