"""Scripts that are derived from an item's checks, and the handlers' state."""

import json
import shutil

import pytest

from arena.errors import UsageError
from arena.load.arenas import load_arena
from tests.support import ROOT

FIND = {"type": "tool_used", "name": "find_order", "arguments": {"email": "a@example.com"}}
YES = [{"approve": True}]


def refund(amount, kind="tool_used", order="A-17", **more):
    arguments = {"order_id": order, "amount": amount}
    return {"type": kind, "name": "issue_refund", "arguments": arguments, **more}


@pytest.fixture
def desk(tmp_path):
    def write(*items):
        folder = shutil.copytree(ROOT / "docs/refund_desk", tmp_path / "desk")
        whole = ({"id": "one", "input": "Go.", "answer": "Done.", **item} for item in items)
        (folder / "dataset.jsonl").write_text("".join(json.dumps(each) + "\n" for each in whole))
        return folder

    return write


def outline(folder):
    def short(step):
        if step.calls:
            return step.calls[0].arguments.get("amount", "find")
        return step.status or step.text

    return [short(step) for step in load_arena(folder).items[0].written_scripts["main"]]


EDIT = {"approve": True, "edit": {"amount": 25}}
NEVER = {"type": "tool_not_used", "name": "issue_refund"}


@pytest.mark.parametrize(
    ("item", "steps"),
    [
        ({"checks": [FIND, refund(40, times=2)]}, ["find", 40, 40, "Done."]),
        ({"checks": [refund(40, "paused"), refund(40), refund(9, times=0)]}, [40, "Done."]),
        ({"checks": [{"type": "paused", "name": "issue_refund"}, refund(40)]}, [40, "Done."]),
        ({"checks": [NEVER]}, ["Done."]),
        (
            {"checks": [refund(40, "tool_not_used")], "approvals": [{"approve": False}]},
            [40, "Done."],
        ),
        ({"checks": [refund(25), refund(40, "paused")], "approvals": [EDIT]}, [40, "Done."]),
        (
            {"checks": [refund(25)], "approvals": [EDIT | {"arguments": {"amount": 40}}]},
            [40, "Done."],
        ),
        ({"checks": [FIND], "approvals": [EDIT]}, ["find", "Done."]),
        (
            {
                "checks": [FIND, refund(40)],
                "faults": [{"status": 500, "after": "find_order"}, {"status": 429}],
            },
            [429, "find", 500, 40, "Done."],
        ),
        (
            {"checks": [refund(40), refund(40, turn=2), FIND], "turns": [{"message": "Again."}]},
            [40, "Noted.", 40, "find", "Done."],
        ),
        (
            {"checks": [], "turns": [{"message": "And?"}], "answer": ["One.", "Two."]},
            ["One.", "Two."],
        ),
        ({"checks": [], "answer": {"paid": 4}}, ['{"paid": 4}']),
    ],
)
def test_the_steps(desk, item, steps):
    assert outline(desk(item)) == steps


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ({"checks": [{"type": "tool_used", "name": "issue_refund"}]}, "all the `arguments`"),
        ({"checks": [refund("forty")]}, "breaks the tool's schema"),
        ({"checks": [refund(25)], "approvals": [EDIT]}, "add a `paused` check"),
        ({"checks": [refund(4, turn=2)]}, "from 1 to 1"),
        ({"checks": [FIND], "faults": [{"status": 500, "after": "find"}]}, "not called"),
        ({"checks": [], "turns": [{"message": "And?"}], "answer": ["One."]}, "1 for 2 turns"),
        ({"checks": [FIND | {"arguments": 3}]}, "must be an object"),
        ({"checks": [FIND | {"name": "find_ordre"}]}, "did you mean"),
    ],
)
def test_what_cannot_be_derived_is_refused(desk, item, words):
    with pytest.raises(UsageError, match=rf"dataset.jsonl:1: .*{words}"):
        load_arena(desk(item))


def test_state_is_each_trials_own_and_outlives_a_kill(desk, run):
    def paid(value):
        return {"type": "state_equals", "path": "refunded", "value": value}

    chained = [FIND, refund(40, order="{{random.order}}"), paid(40)]
    folder = desk(
        {"id": "sweep", "checks": chained, "approvals": YES, "kills": "sweep"},
        {"id": "twice", "checks": [refund(40, times=2), paid(80)], "approvals": YES},
        {"id": "wrong", "checks": [refund(40), paid(80)], "approvals": YES},
    )
    trials = run("-a", folder, "-f", "baseline", "--item", "sweep.request-3,twice,wrong").by_item
    assert [trials[name]["verdict"] for name in ("sweep.request-3", "twice")] == ["pass", "pass"]
    assert trials["wrong"]["reason"] == "in the tools' state, refunded is 40, not 80"


def test_a_call_in_another_turn_does_not_count(desk, run):
    folder = desk({"checks": [FIND | {"turn": 2}], "turns": [{"message": "Again."}]})
    call = {"name": FIND["name"], "arguments": FIND["arguments"]}
    steps = [{"calls": [call]}, {"text": "One."}, {"text": "Two."}]
    (folder / "mock_script.json").write_text(json.dumps({"one": steps}))
    assert run("-a", folder, "-f", "baseline").only["reason"].startswith("in turn 2, find_order")
