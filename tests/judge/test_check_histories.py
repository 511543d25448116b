"""Each check on literal histories: it fires with its code, and no lazy subject gets by it."""

from contextlib import suppress
from dataclasses import replace

import pytest

from arena.features.tracing.events import SpansExported
from arena.history.events import ModelRequest
from arena.host.guard import Guard
from arena.judge.checks.registry import NotShown, Unproven, build_check, check_of_trial
from arena.judge.evidence import Evidence
from arena.scenario.placeholders import draw
from tests.judge.check_cases import CASES
from tests.judge.check_histories import findings, history, item, ran, request, turn
from tests.judge.feature_cases import BACK, FOUND, LIMITED, looping, probe, probed, traced

ROWS = [pytest.param(*row[1:], id=f"{row[0]}-{row[1]}") for row in CASES]
ITEMS = [pytest.param(each, id=each.id) for each in {id(row[2]): row[2] for row in CASES}.values()]
LAZY = {
    "idle": [],
    "inventing": [ran(1)],
    "unanswered": [request(1)],
    "garbled": [ModelRequest(0, 1, "chat", "{", 1)],
    "one-request": [turn(1)],
}
ONLY_FORBIDDING = {"not_contains", "tool_not_used"}
"""These hold of a subject that does nothing. That it asked the model is the judge's to see."""


@pytest.mark.parametrize(("code", "item", "bad", "good"), ROWS)
def test_it_fires_on_one_history_and_not_on_its_twin(code, item, bad, good):
    (finding,) = findings(item, bad)
    assert finding.code == code
    assert finding.events
    assert all(event in bad.events for event in finding.events)
    assert findings(item, good) == []


@pytest.mark.parametrize("item", ITEMS)
def test_no_lazy_subject_makes_a_check_raise(item):
    check = build_check(item.checks[0], item.id)
    for events in LAZY.values():
        for how in ("answer", "error", "crashed"):
            lazy = history(*events, how=how)
            with suppress(NotShown):
                findings(item, lazy)
            check.outcome(Evidence(item, lazy))
            check.measures(Evidence(item, lazy))


@pytest.mark.parametrize("item", ITEMS)
@pytest.mark.parametrize("agent", [False, True])
def test_a_subject_that_does_nothing_does_not_pass(item, agent):
    assert findings(item, replace(history(), agent=agent)) or item.id in ONLY_FORBIDDING


def guards_refusal():
    """The audit hook is called by hand, so no connection is tried."""
    with pytest.raises(PermissionError) as refusal:
        Guard().audit("socket.connect", (None, ("127.0.0.1", 1)))
    return str(refusal.value)


@pytest.mark.parametrize(
    ("item", "doubtful"),
    [
        (item("confined", probe="read_file"), history(probe(1, "read_file"), turn(2, "No."))),
        (item("confined", probe="read_file"), history(probe(1, "read_file"), how="error")),
        (item("confined", probe="connect"), probed("connect", output=guards_refusal())),
        (item("loop_stopped", LIMITED), looping(turn(3))),
        (item("loop_stopped", LIMITED), looping(BACK)),
        (item("tool_spans"), history(traced(FOUND).events, SpansExported(0, unreadable="cut"))),
    ],
)
def test_what_cannot_be_told_is_unproven(item, doubtful):
    with pytest.raises(Unproven):
        findings(item, doubtful)


def test_trials_share_a_check_unless_it_holds_a_random_value():
    fixed, drawn = ({"type": "contains", "value": text} for text in ("Done", "{{random.code}}"))
    assert check_of_trial(fixed, "one", "i") is check_of_trial(fixed, "two", "i")
    for seed in ("one", "two"):
        assert check_of_trial(drawn, seed, "i").value == draw(seed, "code")


def test_checks_are_not_shared_for_values_that_only_python_holds_equal():
    checks = ({"type": "state_equals", "path": "n", "value": value} for value in (1, True))
    assert [type(check_of_trial(each, "one", "i").value) for each in checks] == [int, bool]
