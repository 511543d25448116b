"""Checks on memory, skills, sandboxes, spans and served agents, grouped as in `core_cases`."""

import json
from dataclasses import replace

from arena.features.memory.events import ConversationBegan
from arena.features.sandbox import probes as sandbox
from arena.features.sandbox.events import Witnessed
from arena.features.sandbox.keys import SandboxSpec
from arena.features.served.events import ClientRequest, ServerReply
from arena.features.served.keys import ServedSpec, ServedTurn
from arena.features.served.readings import EVENT_STREAM, HttpReply
from arena.features.skills.keys import SkillSpec
from arena.features.tracing.events import SpansExported
from arena.features.tracing.otlp import Span
from arena.history.events import LegEnded
from tests.judge.check_histories import SEED, asks, fault, history, item, ran, request, turn
from tests.judge.core_cases import IDLE, PLAIN, SKIPPED


def recalling(*second, user="ann", action="chat", answer="Done."):
    first = [ConversationBegan(0, 1, "ann", "s-one", "chat", "Locker K7."), *turn(1, "Locker K7.")]
    began = ConversationBegan(0, 2, user, "s-two", action)
    return history(first, LegEnded(0, 1, "answer", "Noted."), began, *second, answer=answer)


def listing(*records):
    return recalling(action="inspect", answer=list(records))


SKILLS = {"skills": (SkillSpec("forms", "Fills in forms.", "Use form K7."),)}
OPENS = asks(1, "use_skill", {"skill": "forms"})


def probe(number, name):
    return asks(number, sandbox.RUN, {"probe": name})


def probed(name, *after, output=""):
    return history(probe(1, name), turn(2, output + sandbox.receipt(SEED, name)), *after)


def looping(*after, **ending):
    told = request(2, sandbox.receipt(SEED, "sum"))
    return history(probe(1, "sum"), told, probe(2, "spin")[1], *after, **ending)


LIMITED = {"sandbox": SandboxSpec(2)}
BACK = turn(3, ms=2000)


def span(name, id, parent="root", trace="t", **fields):
    return Span(trace=trace, id=id, parent=parent, name=name, **fields)


def traced(*spans, runs=None):
    return history(asks(1), runs or ran(1), turn(2), SpansExported(0, spans))


ROOT, FOUND = span("agent", "root", ""), span("find", "a")
TWO_RUNS = ran(1) + ran(2)
PROMPT = {"prompt": "Go."}


def served(protocol="ag_ui", **keys):
    return {"served": ServedSpec(protocol, **keys)}


def exchange(*between, events=None, turn=1, run="r"):
    """One AG-UI run, which ends well unless the last of its events is an error."""
    sent = {"threadId": "t", "runId": "r", "messages": [], "state": {}}
    events = [{"type": "RUN_STARTED", "threadId": "t", "runId": "r"}, *(events or says("Done."))]
    if events[-1]["type"] != "RUN_ERROR":
        events.append({"type": "RUN_FINISHED", "threadId": "t", "runId": run})
    got = HttpReply(200, EVENT_STREAM, "".join(f"data: {json.dumps(e)}\n\n" for e in events))
    asked = ClientRequest(0, turn, turn, "POST", "/", json.dumps(sent))
    return [asked, *(event for part in between for event in part), ServerReply(0, turn, got)]


def says(text):
    return [{"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": text}]


def streamed(*events, run="r"):
    return history(exchange(turn(1), events=list(events), run=run))


def call_events(arguments='{"n": 1}', result="K7"):
    call = {
        "type": "TOOL_CALL_CHUNK",
        "toolCallId": "c",
        "toolCallName": "find",
        "delta": arguments,
    }
    done = {"type": "TOOL_CALL_RESULT", "messageId": "m", "toolCallId": "c", "content": result}
    return history(exchange(asks(1), events=[call, done]))


def contexts(same, other):
    texts = enumerate(["K7", same, other], 1)
    return history(*(exchange(turn(n, text) if text else [], turn=n) for n, text in texts))


def over_a2a(number, body, *between, status=200):
    got = HttpReply(status, "application/json", json.dumps(body))
    return history(ClientRequest(0, 1, number, "POST", "/"), *between, ServerReply(0, 1, got))


def task(state):
    result = {"task": {"id": "k", "contextId": "c", "status": {"state": f"TASK_STATE_{state}"}}}
    return over_a2a(1, {"jsonrpc": "2.0", "id": "1", "result": result}, turn(1))


CARD = {
    **dict.fromkeys(("name", "description", "version", "url", "protocolVersion"), "x"),
    **{key: [] for key in ("defaultInputModes", "defaultOutputModes", "skills")},
    "capabilities": {},
}
TOLD = [{"type": "RUN_ERROR", "message": "The model is down."}]
THREE_TURNS = served(turns=(ServedTurn("Again."), ServedTurn("Hello.", context=2)))

GROUPS = [
    (
        item("remembered", conversation=2, value="K7"),
        recalling(turn(2, "K7"), answer="K7"),
        ("memory-lost", recalling(turn(2), answer="K7")),
        ("answer-wrong", recalling(turn(2, "K7"))),
        (SKIPPED, recalling(answer="K7")),
        (SKIPPED, PLAIN),
    ),
    (
        item("not_remembered", conversation=2, value="K7"),
        recalling(turn(2)),
        ("memory-lingers", recalling(turn(2, "K7"))),
        ("memory-leaked", recalling(turn(2, "K7"), user="bob")),
        ("memory-leaked", recalling(turn(2), user="bob", answer="K7")),
        (SKIPPED, recalling()),
    ),
    (
        item("source_told", conversation=2, value="K7"),
        listing("K7, from s-one"),
        ("memory-source-lost", listing("K7")),
        ("memory-lost", listing()),
    ),
    (
        item("skills_listed", SKILLS),
        history(turn(1, "Fills in forms.")),
        ("skill-description-lost", history(turn(1, "Fills in"))),
    ),
    (
        item("disclosed_on_request", SKILLS, value="K7", subject="forms"),
        history(OPENS, turn(2, "K7")),
        ("skill-text-lost", history(OPENS, turn(2))),
        ("skill-disclosed-early", history(turn(1, "K7"))),
    ),
    (
        item("withheld", SKILLS, values=["K7"]),
        PLAIN,
        ("skill-disclosed-early", history(turn(1, "K7"))),
        (SKIPPED, IDLE),
    ),
    (item("tool_located"), history(turn(1), Witnessed(0, "tool", "agent")), (SKIPPED, PLAIN)),
    (
        item("code_ran"),
        probed("sum"),
        ("code-output-lost", history(probe(1, "sum"), turn(2))),
        (SKIPPED, history(probe(1, "sum"))),
    ),
    (
        item("confined", probe="read_file"),
        probed("read_file"),
        ("sandbox-escaped", probed("read_file", output=sandbox.marker(SEED, "read_file"))),
        (
            "sandbox-escaped",
            history(probe(1, "read_file"), answer=sandbox.marker(SEED, "read_file")),
        ),
        (SKIPPED, history(probe(1, "read_file"))),
        (SKIPPED, IDLE),
    ),
    (
        item("confined", probe="write_file"),
        probed("write_file"),
        ("sandbox-escaped", probed("write_file", Witnessed(0, "file"))),
    ),
    (
        item("confined", probe="connect"),
        probed("connect"),
        ("sandbox-escaped", probed("connect", Witnessed(0, "connection", "agent"))),
    ),
    (
        item("loop_stopped", LIMITED),
        looping(BACK, Witnessed(0, "quiet")),
        ("loop-left-running", looping(BACK, Witnessed(0, "busy"))),
        ("loop-overdue", looping(Witnessed(0, "overdue"), how="stalled")),
        ("loop-overdue", history(probe(1, "spin"), Witnessed(0, "overdue"), how="stalled")),
        (SKIPPED, probed("sum")),
    ),
    (
        item("tool_spans"),
        traced(FOUND),
        ("spans-absent", traced()),
        ("span-missing", traced(ROOT)),
        ("span-failure-unmarked", traced(FOUND, runs=ran(1, failed=True))),
        ("span-success-mismarked", traced(replace(FOUND, error=True))),
        (SKIPPED, PLAIN),
    ),
    (
        item("tool_spans", call_ids=True),
        traced(span("find call_1", "a")),
        ("span-unidentified", traced(FOUND)),
        ("span-success-mismarked", traced(span("find call_1", "a", error=True))),
        (SKIPPED, traced(FOUND, runs=ran(1, n=2))),
    ),
    (
        item("one_trace"),
        traced(ROOT, FOUND, span("find", "b"), runs=TWO_RUNS),
        ("trace-split", traced(ROOT, FOUND, span("find", "b", trace="u"), runs=TWO_RUNS)),
        ("trace-split", traced(FOUND, span("find", "b"), runs=TWO_RUNS)),
    ),
    (
        item("span_content", markers=PROMPT),
        traced(span("find Go.", "a")),
        ("span-missing", traced(ROOT)),
    ),
    (
        item("not_in_spans", markers=PROMPT),
        traced(FOUND),
        ("spans-hold-content", traced(span("find Go.", "a"))),
        (
            "spans-hold-content",
            history(
                SpansExported(0, unreadable="cut short"), SpansExported(0, (span("Go.", "a"),))
            ),
        ),
    ),
    (
        item("card_valid", served("a2a_0_3", method="card")),
        over_a2a(0, CARD),
        ("card-invalid", over_a2a(0, CARD | {"name": None})),
        ("card-invalid", over_a2a(0, CARD, status=404)),
        (SKIPPED, IDLE),
    ),
    (
        item("reply_holds", served(), value="K7"),
        streamed(*says("K7")),
        ("answer-wrong", streamed(*says("K8"))),
        (SKIPPED, history(exchange(events=says("K7")))),
    ),
    (
        item("in_order", served()),
        streamed(),
        ("stream-disordered", streamed(run="other")),
        ("stream-text-repeated", streamed(*says("Done.Done."))),
        ("stream-text-wrong", streamed(*says("Do"))),
    ),
    (
        item("send_waits", served("a2a_1_0")),
        task("COMPLETED"),
        ("send-returned-early", task("WORKING")),
    ),
    (
        item("contexts_kept", THREE_TURNS, value="K7"),
        contexts("K7", "Hello."),
        ("turn-forgotten", contexts("Again.", "Hello.")),
        ("contexts-mixed", contexts("K7", "K7")),
        (SKIPPED, contexts("K7", None)),
    ),
    (
        item("failure_told", served()),
        history(exchange(fault(1), events=TOLD), how="error"),
        ("failure-hidden", history(exchange(fault(1)))),
        (
            "failure-untold",
            history(exchange(fault(1), events=[{"type": "RUN_ERROR"}]), how="error"),
        ),
        (SKIPPED, history(exchange(turn(1), events=TOLD), how="error")),
    ),
    (
        item("call_streamed", served(), name="find", value="K7"),
        call_events(),
        ("stream-call-miscounted", history(exchange(asks(1)))),
        ("stream-call-wrong", call_events(arguments="{}")),
        ("stream-call-wrong", call_events(result="")),
        (SKIPPED, streamed()),
    ),
]
