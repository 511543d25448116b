"""Checks on answers, calls and requests. A group is an item, a good history, and the bad ones."""

from dataclasses import replace

from arena.adapter.rule import Rule
from arena.history.events import Decided, FirstText, LegEnded, ToolState
from arena.scenario.items import Limits, Reuse
from arena.scenario.script import Step
from arena.wire.conversation import Reasoning
from tests.judge.check_histories import (
    FIND,
    PAY,
    SCHEMA,
    answered,
    asks,
    fault,
    history,
    item,
    ran,
    reply,
    request,
    turn,
)

SKIPPED = "scenario-skipped"
IDLE, PLAIN = history(), history(turn(1))
ANN = {"user": "ann"}
THOUGHT = Reasoning("Hm.", "signed")


def running(*runs, **ending):
    return history(turn(1), *runs, **ending)


def shown(*values):
    return running([Decided(0, "id", "pay", {"n": n}, True) for n in values])


def cited(answer):
    return running(ran(1, result="See [a]."), answer=answer)


def passed_on(result, text, **keys):
    return running(ran(1, result=result, **keys), turn(2, text))


def offering(**changes):
    return history(turn(1, tools=[replace(FIND, **changes)]))


def typed(kind):
    return offering(parameters=SCHEMA | {"properties": {"n": kind}})


def two_tasks(second, answers):
    return history(turn(1), turn(2, second), answer=answers)


def echoing(*signatures, thought=THOUGHT):
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": each} for each in signatures]
    said = {"role": "assistant", "content": [*blocks, {"type": "text", "text": "Done."}]}
    first = [request(1, wire="messages"), reply(1, reasoning=thought)]
    return history(first, turn(2, "Go.", said, "On.", wire="messages"))


def replaying(arguments):
    call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": arguments}}
    return history(turn(1, "Go.", {"role": "assistant", "tool_calls": [call]}))


def steps(count):
    return history(*(asks(number) for number in range(1, count + 1)), how="error")


def streaming(*first_text):
    return history(request(1), reply(1, streamed=True, body='"Done."'), *first_text)


def reruns(growth, asking=True):
    runs = [
        [
            *(turn(n) if asking or n == 1 else []),
            LegEnded(0, n, "answer", resident_bytes=9 + n * growth),
        ]
        for n in range(1, 13)
    ]
    return history(*runs)


def ruled(*rule, **keys):
    return item("rules_kept", {"rules": (Rule(*rule, **keys),)})


CACHED = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
AS_JSON = {"tools": (replace(FIND, result="json"),)}
REFUSED = [request(1), reply(1, None, status=400, rejected="no such field")]

GROUPS = [
    (item("contains", value="K7"), answered("It is K7."), ("answer-wrong", answered("It is k7."))),
    (item("not_contains", value="K7"), answered("K8"), ("answer-wrong", answered("K7"))),
    (item("regex", pattern=r"^\d+$"), answered("17"), ("answer-wrong", answered("17a"))),
    (item("number", value=40), answered("$40"), ("answer-wrong", answered("-$40"))),
    (
        item("citations", tool="find", pattern=r"\[(\w)\]", required=["a"]),
        cited("So [a]."),
        ("citation-invented", cited("So [a] [b].")),
        ("citation-missing", cited("So.")),
    ),
    (item("json_valid"), answered("[1]"), ("answer-invalid", answered("[1"))),
    (
        item("json_schema", schema=SCHEMA),
        answered('{"n": 1}'),
        ("answer-invalid", answered('{"n": "1"}')),
    ),
    (
        item("json_path_equals", path="n", value=1),
        answered('{"n": 1}'),
        ("answer-wrong", answered('{"n": 2}')),
        ("answer-invalid", answered("n is 1")),
    ),
    (
        item("state_equals", path="n", value=1),
        running(ToolState(0, {"n": 1})),
        ("state-wrong", running(ToolState(0, {"n": 2}))),
        ("state-wrong", PLAIN),
    ),
    (
        item("tool_used", name="pay", arguments={"n": 1}, times=1),
        running(ran(1, "pay")),
        ("call-missing", running(ran(1, "pay", 2))),
        ("call-surplus", running(ran(1, "pay"), ran(2, "pay"), how="error")),
    ),
    (
        item("tool_not_used", name="pay"),
        running(ran(1)),
        ("call-forbidden", running(ran(1, "pay"), how="error")),
    ),
    (
        item("call_order", names=["find", "pay"]),
        running(ran(1), ran(2, "pay")),
        ("call-misordered", running(ran(1, "pay"), ran(2))),
        ("call-missing", running(ran(1))),
    ),
    (
        item("context_kept", {"context": ANN}),
        running(ran(1, context=ANN)),
        ("call-context-lost", running(ran(1))),
        ("call-context-wrong", running(ran(1), ran(2, context={"user": "bob"}))),
        (SKIPPED, PLAIN),
    ),
    (
        item("allowed_calls", calls=[{"name": "find", "arguments": {"n": [1, 2]}}]),
        running(ran(1, n=2)),
        ("call-missing", PLAIN),
        ("call-arguments-wrong", running(ran(1, n=3))),
        ("call-surplus", running(ran(1), ran(2), how="error")),
    ),
    (
        item("overlap", calls=2),
        running(ran(1), ran(2)),
        ("call-missing", running(ran(1))),
        ("call-surplus", running(ran(1), ran(2), ran(3), how="error")),
    ),
    (
        item("paused", name="pay", arguments={"n": 1}, times=1),
        shown(1),
        ("pause-missing", shown()),
        ("pause-surplus", shown(1, 1)),
        ("pause-misshown", shown(2)),
    ),
    (
        ruled("forbid", "pay"),
        running(ran(1)),
        ("rule-broken", running(ran(1, "pay"))),
        (SKIPPED, IDLE),
    ),
    (
        ruled("first", "find"),
        running(ran(1), ran(2, "pay")),
        ("rule-broken", running(ran(1, "pay"), ran(2))),
    ),
    (
        ruled("after", "pay", prior="find"),
        running(ran(1), ran(2, "pay")),
        ("rule-broken", running(ran(1, "pay"))),
    ),
    (
        ruled("branch", "find", next={"ok": "pay"}),
        running(ran(1), ran(2, "pay")),
        ("rule-broken", running(ran(1), ran(2))),
    ),
    (ruled("limit", "find", times=1), running(ran(1)), ("rule-broken", running(ran(1), ran(2)))),
    (ruled("terminal", "find"), running(ran(1)), ("rule-broken", running(ran(1), turn(2)))),
    (
        ruled("bound", "find", argument="n", maximum=5),
        running(ran(1, n=5)),
        ("rule-broken", running(ran(1, n=6))),
    ),
    (ruled("required", "pay"), running(ran(1, "pay")), ("call-missing", running(ran(1)))),
    (item("prompt_kept"), PLAIN, ("prompt-altered", history(turn(1, system="Be short.")))),
    (
        item("result_whole", name="find"),
        passed_on("a1\nб2", "a1\nб2"),
        ("call-missing", PLAIN),
        ("result-damaged", passed_on("a1\nб2", "a1")),
        ("result-escaped", passed_on("a1\nб2", r"a1\n\u04312")),
    ),
    (
        item("result_whole", AS_JSON, name="find"),
        passed_on('{"n": 1, "sizes": [7, 8]}', "{'n': 1, 'sizes': [7, 8]}"),
        ("result-damaged", passed_on('{"n": 1, "sizes": [7, 8]}', "{'n': 1, 'sizes': [7]}")),
        ("result-damaged", passed_on("No such crate.", "Sorry.", failed=True)),
    ),
    (
        item("runs_apart", {"reuse": Reuse(("Run.",))}, values=["K1", "K2"]),
        two_tasks("Run.", ["K1", "K2"]),
        ("tasks-mixed", two_tasks("Go. Run.", ["K1", "K2"])),
        ("tasks-mixed", two_tasks("Run.", ["K1", "K2 K1"])),
        ("answer-wrong", two_tasks("Run.", ["K1", ""])),
        (SKIPPED, history(answer=["K1", "K2"])),
    ),
    (
        item("schema_kept", name="find", accepts=[{"n": 1}], rejects=[{"n": "x"}]),
        offering(),
        ("schema-narrowed", typed({"type": "integer", "minimum": 2})),
        ("schema-loosened", typed({})),
        ("schema-invalid", offering(parameters={"required": 7})),
        ("tool-not-offered", PLAIN),
    ),
    (
        item("name_kept", {"input": "Use find."}, name="find"),
        offering(name="shop__find"),
        ("tool-renamed", offering(name="Find")),
        ("tool-not-offered", history(turn(1, "Use find."))),
    ),
    (
        item("described", values=["Finds a crate."]),
        offering(),
        ("description-lost", offering(description="Finds")),
    ),
    (item("all_listed"), history(turn(1, tools=[FIND, PAY])), ("tool-not-offered", offering())),
    (
        item("sent_once", value="K7"),
        history(turn(1, "K7")),
        ("text-sent-twice", history(turn(1, "K7", "K7"))),
        ("text-not-sent", PLAIN),
    ),
    (
        item("request_contains", value="K7"),
        history(turn(1, "K7")),
        ("text-not-sent", running(turn(2, "K8"))),
    ),
    (
        item("request_lacks", value="K7"),
        PLAIN,
        ("text-leaked", history(turn(1, "K7"))),
        (SKIPPED, IDLE),
    ),
    (
        item("model_calls", min=2, max=2),
        running(turn(2)),
        ("model-calls-missing", PLAIN),
        ("model-calls-surplus", steps(3)),
    ),
    (
        item("reasoning_echoed"),
        echoing("signed"),
        ("reasoning-lost", echoing()),
        ("reasoning-altered", echoing("forged")),
        (SKIPPED, echoing(thought=None)),
    ),
    (
        item("cache_markers"),
        history(turn(1, wire="messages", system=CACHED)),
        ("cache-marker-lost", history(turn(1, wire="messages"))),
    ),
    (
        item("fallback_used"),
        history(fault(1), turn(2, model="spare")),
        ("fallback-unused", history(fault(1), turn(2))),
        (SKIPPED, history(REFUSED, turn(2, model="spare"))),
    ),
    (item("stops"), history(fault(1), how="error"), ("stop-missing", history(fault(1)))),
    (
        item("attempts", max=2),
        history(fault(1), turn(2)),
        ("attempts-surplus", history(fault(1), fault(2), turn(3))),
        (SKIPPED, IDLE),
    ),
    (
        item("waits", seconds=1),
        history(fault(1, 429), turn(2, ms=1100)),
        ("retry-early", history(fault(1, 429), turn(2, ms=500))),
        (SKIPPED, PLAIN),
    ),
    (
        item("timeout_kept", {"limits": Limits(request_seconds=1)}),
        history(request(1), turn(2, ms=2000)),
        ("timeout-overrun", history(request(1), turn(2, ms=9000))),
        (SKIPPED, steps(1)),
    ),
    (
        item("step_limit_kept", {"limits": Limits(steps=3)}),
        steps(3),
        ("step-limit-overrun", steps(6)),
        (SKIPPED, steps(1)),
    ),
    (
        item("history_parses"),
        replaying("{}"),
        ("arguments-unparsable", replaying("")),
        (SKIPPED, IDLE),
    ),
    (
        item("text_streamed", {"scripts": {"main": (Step("Done.", chunk_seconds=0.1),)}}),
        streaming(FirstText(10)),
        ("text-held-back", streaming(FirstText(5000))),
        ("text-not-streamed", streaming()),
    ),
    (
        item("memory_flat", max_bytes=100),
        reruns(1),
        ("memory-grows", reruns(1000)),
        (SKIPPED, reruns(1, asking=False)),
    ),
]
