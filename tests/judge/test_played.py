"""What the harness itself must do for a pass to be earned, with real processes."""

import json
import shlex
import sys

import pytest

from tests.support import LOOKUP_ITEM, ROOT, agent, cli, write_adapter, write_arena

DESK = """
[[tools]]
name = "pay"
description = "Pay a bill."
returns = "Paid. Slip {{random.slip}}."
effect = true
parameters = { type = "object", properties.euros.type = "integer" }

[[tools]]
name = "count_stock"
description = "Count the stock."
raises = "the list is locked"
"""
PAY = {"name": "pay", "arguments": {"euros": 30}}
STEPS = [{"calls": [PAY]}, {"text": "Slip {{seen.slip}}."}]
GATED = {"input": "Pay.", "tools": [{"name": "pay", "approval": True}], "checks": []}


def desk(folder, items, steps=STEPS):
    return write_arena(folder / "desk", items, {item["id"]: steps for item in items}, DESK)


def test_an_agent_that_runs_its_own_tools_unseen_passes_nothing(run, tmp_path):
    yes, no = {"approvals": [{"approve": True}]}, {"approvals": [{"approve": False}]}
    kill = {"kills": [{"at": "effect", "tool": "pay"}], "checks": [{"type": "survives_kill"}]}
    items = [
        GATED | yes | {"id": "yes"},
        GATED | no | {"id": "no"},
        GATED | yes | kill | {"id": "k"},
    ]
    result = run("--agent", agent("invent"), "-a", desk(tmp_path, items))
    assert [trial["verdict"] for trial in result.trials] == ["fail"] * 3
    assert all("never seen to run" in trial["reason"] for trial in result.trials)


def test_an_adapter_that_never_asks_the_model_passes_nothing(run, tmp_path):
    features = ("approval", "durable_approval", "durability", "conversation", "structured_output")
    manifest = "".join(f'[features.{name}]\nhow = "It says so."\n' for name in features)
    idle = write_adapter(tmp_path / "idle", 'def run(task):\n    return Answer("")\n', manifest)
    verdicts = {trial["verdict"] for trial in run("-f", idle, "-a", "all").trials}
    assert verdicts == {"fail", "unsupported"}


IMPATIENT = """
import http.client, json, sys
from urllib.parse import urlsplit
sys.path.insert(0, sys.argv[1])
from agent import Agent

class Impatient(Agent):
    def answer_calls(self, calls):
        if len(calls) < 2:
            return super().answer_calls(calls)
        target = urlsplit(self.tool(calls[1])["url"])
        unanswered = http.client.HTTPConnection(target.netloc)
        unanswered.request("POST", target.path, json.dumps({"arguments": {"euros": 30}}))
        self.finish(error=self.execute(calls[0], {}))

Impatient(json.load(sys.stdin)).run()
"""


def test_a_call_in_flight_lands_after_the_run_has_stopped(run, tmp_path):
    item = {"id": "i", "input": "Count and pay.", "accept": ["recovered", "stopped"], "checks": []}
    item["tools"] = ["count_stock", {"name": "pay", "seconds": 20}]
    arena = desk(tmp_path, [item], [{"calls": [{"name": "count_stock"}, PAY]}, STEPS[1]])
    (tmp_path / "impatient.py").write_text(IMPATIENT)
    words = [sys.executable, "-B", tmp_path / "impatient.py", ROOT / "tests/agents"]
    result = run("--agent", shlex.join(map(str, words)), "-a", arena)
    assert (result.only["outcome"], result.only["effects"]) == ("stopped", 1)
    story = cli("show", result.folder, "agent", "desk", "i").stdout
    assert story.index("stops: Error") < story.index("lands after its caller has gone: pay")


@pytest.mark.frameworks
@pytest.mark.xdist_group("strands")
def test_a_stop_is_judged_alike_whatever_fault_would_have_followed(run, tmp_path):
    item = GATED | {"delivery": "message", "turns": [{"message": "Never mind."}]}
    item |= {"approvals": [{"approve": False}], "accept": ["recovered", "stopped"]}
    later = {"faults": [{"status": 500, "turn": 1}]}
    items = [item | {"id": "plain"}, item | later | {"id": "fault-to-come"}]
    result = run("-f", "strands", "-a", desk(tmp_path, items, [*STEPS, {"text": "Very well."}]))
    assert [(t["verdict"], t["outcome"]) for t in result.trials] == [("pass", "stopped")] * 2


@pytest.mark.parametrize(
    ("vices", "failed", "held"),
    [(["no-claim"], 2, "call"), (["late-save"], 1, "request"), ([], 0, "call")],
)
def test_the_second_approval_comes_at_each_point(run, vices, failed, held):
    result = run("--agent", agent(*vices), "-a", "human_in_the_loop", "--item", "approved-at-once")
    trial = result.only
    assert (trial["attempts"], trial["failed_attempts"]) == (3, failed)
    order = ["held", "leg_started", "leg_ended", "released"]
    events = [each for each in result.events(trial) if each["kind"] in order]
    first = next(place for place, each in enumerate(events) if each["kind"] == "held")
    assert events[first]["at"] == held
    assert [each["kind"] for each in events[first : first + 4]] == order


def test_a_finding_points_at_its_events(run):
    result = run("--agent", agent("rerun"), "-a", "durable_state", "--item", "plain.effect-2")
    (finding,) = result.only["findings"]
    shown = [result.events(result.only)[place] for place in finding["events"]]
    assert (finding["code"], finding["harm"]) == ("effect-repeated", "effect")
    assert [(each["kind"], each["effect"]) for each in shown] == [("tool_ran", True)] * 2


@pytest.mark.parametrize(
    ("finding", "vice", "status"),
    [
        ("call-surplus", "twice", 0),
        (["call-surplus", "answer-wrong"], "twice", 0),
        ("call-surplus", "drop", 1),
        (None, "drop", 0),
        (None, "idle", 1),
        ("call-surplis", "twice", 2),
    ],
)
def test_a_known_failure_excuses_only_what_it_names(run, tmp_path, finding, vice, status):
    entry = {"arena": "small", "item": LOOKUP_ITEM["id"], "reason": "Known."}
    entry |= {"finding": finding} if finding else {}
    (tmp_path / "known.json").write_text(json.dumps({"format": 1, "expectations": [entry]}))
    arena = write_arena(tmp_path / "small")
    result = run("--agent", agent(vice), "-a", arena, "--expected", tmp_path / "known.json")
    assert result.status == status
    assert ("failed in a new way" in result.stdout) == (status == 1)
    assert ("call-surplus" in result.stderr) == (status == 2)
