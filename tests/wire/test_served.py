"""The readers of A2A and AG-UI: what they accept, what they refuse, and that they never raise."""

import contextlib
import copy
import itertools
import json
import random

import pytest

from arena.features.served import a2a, a2a_card, ag_ui
from arena.features.served.readings import Flaw, HttpReply

VERSIONS = ("0.3", "1.0")
RUN = {"threadId": "t", "runId": "r"}
SENT = ag_ui.run_input("t", "r", [{"id": "u", "role": "user", "content": "Hi"}], [], {})
STARTED, FINISHED = {"type": "RUN_STARTED", **RUN}, {"type": "RUN_FINISHED", **RUN}
FAILED = {"type": "RUN_ERROR", "message": "No."}
JUNK = (None, True, 7, "", "x", [], [None], [{}], {}, {"type": []})


def stream(events, end="\n\n"):
    body = "".join(f"data: {json.dumps(event, ensure_ascii=False)}{end}" for event in events)
    return HttpReply(200, "text/event-stream; charset=utf-8", body)


class Results:
    """A2A results, spelt for one version."""

    def __init__(self, version):
        self.version, self.old = version, version == "0.3"

    def wrap(self, kind, body):
        member = kind.replace("-update", "Update")
        result = body | {"kind": kind} if self.old else {member: body}
        return {"jsonrpc": "2.0", "id": 1, "result": result}

    def state(self, name, **more):
        spelt = name if self.old else "TASK_STATE_" + name.upper().replace("-", "_")
        return {"state": spelt, **more}

    def said(self, text, name="m"):
        role = "agent" if self.old else "ROLE_AGENT"
        return {"messageId": name, "role": role, "parts": [{"text": text}]}

    def task(self, state="submitted", **more):
        return self.wrap("task", {"id": "k", "contextId": "c", "status": self.state(state), **more})

    def status(self, state, **more):
        update = {"status": self.state(state, **more), "final": state != "working"}
        return self.wrap("status-update", {"taskId": "k", "contextId": "c", **update})

    def piece(self, text, append=False):
        update = {"artifact": {"artifactId": "a", "parts": [{"text": text}]}, "append": append}
        return self.wrap("artifact-update", {"taskId": "k", "contextId": "c", **update})

    def read(self, *events):
        return a2a.Reader(self.version, "stream", [stream(events)]).reading


def pieces(rng):
    letters = 'ab \n\r"\\:é😀\u2028'
    return ["".join(rng.choices(letters, k=rng.randint(1, 6))) for _ in range(rng.randint(1, 5))]


def a2a_events(rng, results, texts):
    if rng.random() < 0.5:
        middle = [results.piece(text, n > 0) for n, text in enumerate(texts)]
    else:
        messages = (results.said(text, str(n)) for n, text in enumerate(texts))
        middle = [results.status("working", message=message) for message in messages]
    return [results.task(), *middle, results.status("completed")]


def ag_ui_events(rng, texts):
    named, call = {"messageId": "m"}, {"toolCallId": "c"}
    if rng.random() < 0.5:
        middle = [{"type": "TOOL_CALL_CHUNK", **call, "toolCallName": "f", "delta": "{"}]
        middle += [{"type": "RAW", "event": 1}, {"type": "TOOL_CALL_CHUNK", "delta": "}"}]
        middle += [{"type": "TEXT_MESSAGE_CHUNK", **named, "delta": text} for text in texts]
    else:
        middle = [{"type": "TEXT_MESSAGE_START", **named}, {"type": "FROM_THE_FUTURE"}]
        middle += [{"type": "TOOL_CALL_START", **call, "toolCallName": "f", "parentMessageId": "m"}]
        middle += [{"type": "TEXT_MESSAGE_CONTENT", **named, "delta": text} for text in texts]
        middle += [{"type": "TOOL_CALL_ARGS", **call, "delta": "{}"}]
        middle += [{"type": "TOOL_CALL_END", **call}, {"type": "TEXT_MESSAGE_END", **named}]
    middle.append({"type": "TOOL_CALL_RESULT", "messageId": "x", **call, "content": "7"})
    if rng.random() < 0.5:
        whole = {"id": "other", "role": "assistant", "content": "".join(texts)}
        middle.append({"type": "MESSAGES_SNAPSHOT", "messages": [*SENT["messages"], whole]})
    return [STARTED, *middle, FINISHED]


def mutated(rng, value):
    value = holder = copy.deepcopy(value)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or rng.random() < 0.2:
            holder[key] = rng.choice(JUNK)
            return value
        holder = holder[key]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_a2a_stream_adds_up_and_no_part_of_one_is_a_success(version):
    rng, results = random.Random(1), Results(version)
    for _ in range(100):
        events = a2a_events(rng, results, texts := pieces(rng))
        reading = results.read(*events)
        assert (reading.state, reading.answer, reading.disorder) == (
            "completed",
            "".join(texts),
            "",
        )
        body = stream(events).body.rstrip()
        cut = HttpReply(200, "text/event-stream", body[: rng.randrange(len(body))])
        assert a2a.Reader(version, "stream", [cut]).reading.state == "flawed"


def test_an_ag_ui_stream_adds_up_and_no_part_of_one_is_a_success():
    rng = random.Random(2)
    for _ in range(200):
        events = ag_ui_events(rng, texts := pieces(rng))
        run = ag_ui.Reader(SENT, stream(events, rng.choice(("\n\n", "\r\n\r\n", "\n\n: ping\n\n"))))
        assert (run.reading.state, run.reading.answer) == ("completed", "".join(texts))
        assert list(run.calls.values()) == [ag_ui.StreamedCall("c", "f", "{}", "7")]
        cut = stream(events[: rng.randrange(len(events))])
        assert ag_ui.Reader(SENT, cut).reading.state == "flawed"


def test_no_reply_makes_a_reader_raise():
    rng, states = random.Random(3), set()
    for version in itertools.islice(itertools.cycle(VERSIONS), 1500):
        events = mutated(rng, a2a_events(rng, Results(version), ["a", "b"]))
        states.add(Results(version).read(*events).state)
        events = mutated(rng, ag_ui_events(rng, ["a", "b"]))
        states.add(ag_ui.Reader(SENT, stream(events)).reading.state)
        offer = {"url": "u", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        card = mutated(rng, {"url": "u", "supportedInterfaces": [offer], "skills": [{"id": "s"}]})
        assert a2a_card.problems(card, version)
        with contextlib.suppress(Flaw):
            a2a_card.interfaces(card, version)
    assert {"completed", "flawed"} <= states


@pytest.mark.parametrize("version", VERSIONS)
def test_an_a2a_answer_is_found_in_each_place_and_after_polling(version):
    results = Results(version)
    artifact = {"artifactId": "a", "parts": [{"data": {}}, {"text": "Yes"}]}
    for result in (
        results.wrap("message", results.said("Yes")),
        results.task("completed", artifacts=[artifact]),
        results.task("completed", history=[results.said("Yes")]),
        results.task(status=results.state("completed", message=results.said("Yes"))),
    ):
        reading = a2a.Reader(version, "send", [HttpReply(200, body=json.dumps(result))]).reading
        assert (reading.state, reading.answer) == ("completed", "Yes")
    reader = a2a.Reader(version, "send", [HttpReply(200, body=json.dumps(results.task()))])
    assert (reader.reading.state, reader.task_id, reader.context_id) == ("working", "k", "c")
    bare = result if results.old else result | {"result": result["result"]["task"]}
    reader.take(HttpReply(200, body=json.dumps(bare)))
    assert (reader.reading.state, reader.reading.answer) == ("completed", "Yes")


@pytest.mark.parametrize("version", VERSIONS)
def test_a2a_rules(version):
    r = Results(version)
    done, message = r.status("completed"), r.wrap("message", r.said("Hi"))
    assert "is a message" in r.read(r.task(), message, done).detail
    assert "never sent" in r.read(r.task(), r.piece("a", append=True), done).disorder
    late = r.read(r.task(), r.piece("a"), done, r.piece("b", append=True))
    assert (late.answer, "came after" in late.disorder) == ("a", True)
    assert r.read(r.task(), r.piece("a"), r.piece("b"), done).answer == "b"
    assert r.read(r.task(), r.status("input-required")).state == "waiting"
    assert r.read(r.task(), r.status("rejected")).state == "failed"
    assert r.read(r.task(), r.status("finished")).state == "flawed"
    assert bool(r.read(r.status("working"), done).disorder) == (version == "1.0")
    for time, sound in (("2026-01-02T03:04:05.678Z", True), ("2026-01-02T03:04:05.678", r.old)):
        state = r.read(r.task(), r.status("completed", timestamp=time)).state
        assert state == ("completed" if sound else "flawed")


@pytest.mark.parametrize(
    ("events", "state", "words"),
    [
        ([FAILED], "failed", "No."),
        ([STARTED, FINISHED, FAILED], "failed", "No."),
        ([STARTED, {"type": "STEP_STARTED", "stepName": "s"}, FAILED], "failed", "No."),
        ([STARTED, FAILED, FINISHED], "flawed", "RUN_FINISHED came after RUN_ERROR"),
        ([STARTED, STARTED], "flawed", "RUN_STARTED came after"),
        ([{"type": "RAW"}, STARTED, FINISHED], "flawed", "began with RAW"),
        ([STARTED, {"type": "TEXT_MESSAGE_END", "messageId": "m"}], "flawed", "not open"),
        ([STARTED, {"type": "TEXT_MESSAGE_START", "messageId": "m"}, FINISHED], "flawed", "_END"),
        ([STARTED, {"type": "TEXT_MESSAGE_CHUNK", "delta": "a"}], "flawed", "no messageId"),
        ([STARTED, FINISHED | {"outcome": {"type": "interrupt"}}], "waiting", "interrupt"),
    ],
)
def test_ag_ui_rules(events, state, words):
    reading = ag_ui.Reader(SENT, stream(events)).reading
    assert (reading.state, words in reading.detail) == (state, True), reading


def test_a_card_gives_the_url_for_the_version_asked():
    offers = [("0.3", "JSONRPC", "old"), ("1.0", "GRPC", "g"), ("1.0.1", "JSONRPC", "first")]
    keys = ("protocolVersion", "protocolBinding", "url")
    listed = [dict(zip(keys, each, strict=True)) for each in [*offers, ("1.0", "JSONRPC", "next")]]
    card = {"supportedInterfaces": listed}
    assert a2a_card.interfaces(card, "1.0") == {"GRPC": "g", "JSONRPC": "first"}
    assert a2a_card.interfaces(card | {"url": "old"}, "0.3") == {"JSONRPC": "old"}
    with pytest.raises(Flaw, match="no interface"):
        a2a_card.interfaces(card, "0.3")
