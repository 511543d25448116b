"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator

from arenas.generation import Json, scripted

Case = tuple[Json, list[Json]]
SMOKE = ("span.one-call", "redacted.content")


def refund(order: str) -> Json:
    return {"name": "issue_refund", "arguments": {"order_id": order}}


NOTICE = {"name": "send_notice", "arguments": {"customer": "C-9"}}
CLOSE = {"name": "close_account", "arguments": {"customer": "TARNWICK-ARG"}}
MARKERS = {
    "instructions": "QUILLON-SYS",
    "prompt": "MARROWBY-ASK",
    "arguments": "TARNWICK-ARG",
    "result": "{{random.receipt}}",
    "answer": "VELLACOT-END",
}
RUNS: dict[str, tuple[str, str, list[list[Json]]]] = {
    "one-call": ("One call", "Refund order A-17.", [[refund("A-17")]]),
    "same-turn": (
        "Two calls of one tool in a turn",
        "Refund orders A-17 and B-4.",
        [[refund("A-17"), refund("B-4")]],
    ),
    "three-turns": (
        "Three calls, a turn each",
        "Refund order A-17, tell customer C-9, then refund order B-4.",
        [[refund("A-17")], [NOTICE], [refund("B-4")]],
    ),
    "raises": (
        "One call succeeds, and the next raises",
        "Refund order A-17, then close the customer's account.",
        [[refund("A-17")], [CLOSE]],
    ),
    "marked": (
        "Each part of the run holds a marker",
        "This is MARROWBY-ASK. Refund my last order.",
        [[refund("TARNWICK-ARG")]],
    ),
}


def case(name: str, run: str, claim: str, check: Json, redact: bool = False) -> Case:
    scenario, prompt, turns = RUNS[run]
    calls = [call for turn in turns for call in turn]
    item = {
        "id": name,
        "description": f"{scenario}: {claim}.",
        "input": prompt,
        "tracing": {"redact": True} if redact else {},
        "mock_only": True,
        "checks": [check, *({"type": "tool_used", **call, "times": 1} for call in calls)],
    }
    if CLOSE in calls:  # Whether a run outlives a tool's exception is another arena's question.
        item["accept"] = ["recovered", "stopped"]
    tags = ["smoke"] * (name in SMOKE) + ["spans"] * (check["type"] == "tool_spans")
    if tags := tags + ["spans-without-content"] * (redact and CLOSE not in calls):
        item["tags"] = tags
    return item, [*({"calls": turn} for turn in turns), {"text": "That is all. VELLACOT-END"}]


def cases() -> Iterator[Case]:
    for run in ("one-call", "same-turn", "three-turns", "raises"):
        claim = "only its span says that it failed" if run == "raises" else "each has a span"
        yield case(f"span.{run}", run, claim, {"type": "tool_spans"})
        check = {"type": "tool_spans", "call_ids": True}
        yield case(f"call-id.{run}", run, "each span holds the model's id for its call", check)
    yield case("one-trace", "three-turns", "their spans hang from one", {"type": "one_trace"})
    yield case(
        "default.content",
        "marked",
        "the outcome says which of them spans hold by default",
        {"type": "span_content", "markers": MARKERS},
    )
    yield case(
        "redacted.content",
        "marked",
        "with content switched off, no span holds one",
        {"type": "not_in_spans", "markers": MARKERS},
        redact=True,
    )
    yield case(
        "redacted.exception",
        "raises",
        "with content switched off, no span holds the argument that the exception quotes",
        {"type": "not_in_spans", "markers": {"argument": MARKERS["arguments"]}},
        redact=True,
    )


def files() -> dict[str, str]:
    return scripted(cases())
