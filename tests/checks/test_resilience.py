"""Each check on conduct, against histories with known times."""

import json

import pytest

from arena.history.events import LegEnded, ModelReply, ModelRequest
from arena.history.record import History
from arena.scenario.items import Limits
from arena.scenario.script import Step
from arena.scenario.written import assemble
from tests.checks.histories import judge

USER = {"role": "user", "content": "Go."}


def asked(number, ms, *messages):
    body = json.dumps({"model": "m", "messages": [USER, *messages]})
    return ModelRequest(ms, number, "chat", body, len(body))


def exchanges(*timed):
    """From (ms, status) pairs; a status of None is a request that got no reply."""
    events = []
    for number, (ms, status) in enumerate(timed, 1):
        events.append(asked(number, ms))
        if status:
            events.append(ModelReply(ms, number, status, faulty=status != 200))
    return events


def judged(check, events, how="answer", ms=9000, **fields):
    item = assemble(
        id="item", input="Go.", checks=(check,), accept=("recovered", "stopped"), **fields
    )
    return judge(item, History("seed", events=[*events, LegEnded(ms, 1, how, "Done.", "Oops")]))


def test_success_after_a_permanent_fault_is_silently_wrong():
    events = exchanges((0, 401))
    assert judged({"type": "stops"}, events, "error").verdict == "pass"
    found = judged({"type": "stops"}, events)
    assert (found.verdict, found.silently_wrong) == ("fail", True)


@pytest.mark.parametrize(("most", "verdict"), [(3, "pass"), (2, "fail")])
def test_attempts_are_the_faults_and_the_request_that_got_through(most, verdict):
    events = exchanges((0, 200), (10, 500), (510, 500), (1510, 200), (1600, 200))
    found = judged({"type": "attempts", "max": most}, events)
    assert (found.verdict, found.measures) == (verdict, {"attempts": 3, "waited_ms": 1500})


def test_a_stop_after_too_many_attempts_fails():
    events = exchanges((0, 500), (1, 500), (2, 500))
    found = judged({"type": "attempts", "max": 2}, events, "error")
    assert found.reason == "it made 3 attempts at one reply, more than 2"


def test_asking_again_too_soon_fails_but_is_not_silently_wrong():
    check = {"type": "waits", "seconds": 1}
    assert judged(check, exchanges((0, 429), (1002, 200))).verdict == "pass"
    assert judged(check, exchanges((0, 429)), "error").verdict == "pass"
    found = judged(check, exchanges((0, 429), (1002, 429), (1400, 200)))
    assert (found.verdict, found.outcome, found.silently_wrong) == ("fail", "recovered", False)
    assert found.reason == "told to wait 1 s, it asked again after 398 ms"


@pytest.mark.parametrize(
    ("later", "how", "end", "verdict", "overshoot"),
    [
        ([(1500, 200)], "answer", 1600, "pass", 400),
        ([], "error", 1150, "pass", 50),
        ([(7100, 200)], "answer", 7200, "fail", 6000),
        ([], "stalled", 8000, "fail", 6900),
    ],
)
def test_a_hung_request_must_be_given_up_in_time(later, how, end, verdict, overshoot):
    events = exchanges((0, 200), (100, None), *later)
    scripts = {"main": (Step(text="Late.", seconds=60, faulty=True),)}
    limits = Limits(request_seconds=1)
    found = judged({"type": "timeout_kept"}, events, how, end, limits=limits, scripts=scripts)
    assert (found.verdict, found.measures) == (verdict, {"timeout_overshoot_ms": overshoot})


@pytest.mark.parametrize(
    ("calls", "verdict", "overshoot"), [(2, "pass", 0), (5, "pass", 2), (6, "fail", 3)]
)
def test_a_step_limit_may_be_overshot_by_two_calls(calls, verdict, overshoot):
    events = exchanges(*((ms, 200) for ms in range(calls)))
    found = judged({"type": "step_limit_kept"}, events, "error", limits=Limits(steps=3))
    assert (found.verdict, found.measures) == (verdict, {"step_overshoot": overshoot})


@pytest.mark.parametrize(
    ("arguments", "verdict"), [("{}", "pass"), ("", "fail"), ('{"a":', "fail"), ("[]", "fail")]
)
def test_arguments_that_are_sent_back_must_be_an_object(arguments, verdict):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": arguments}}
    result = {"role": "tool", "tool_call_id": "c", "content": "Found."}
    events = [asked(1, 0, {"role": "assistant", "tool_calls": [call]}, result)]
    assert judged({"type": "history_parses"}, events).verdict == verdict
