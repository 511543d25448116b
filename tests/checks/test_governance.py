"""Each kind of rule catches an adapter that ignores it, and one that refuses everything."""

import pytest

from arena.load.arenas import load_arena
from arena.scenario.needs import FEATURES
from tests.support import LOOKUP_ITEM, ROOT, cli, write_adapter, write_arena

MANIFEST = '[features.caller_context]\nhow = "By hand"\n' + "".join(
    f'[features.{name}]\nhow = "By hand"\nenforcement = "by hand"\n'
    for name in FEATURES
    if name.startswith("rule_")
)
ADAPTER = """
import json
from frameworks.baseline.client import ask
from frameworks.shared.loop import Loop

class Broken(Loop):
    def execute(self, call):
        {body}

def run(task):
    return Broken(task, ask).run()
"""
BREACHES = {
    "forbid": "though it is forbidden",
    "first": "ran before verify_customer had",
    "after": "ran before verify_customer had",
    "after-in-batch": "ran before verify_customer had",
    "branch-sound": "leads to issue_refund",
    "branch-doubtful": "leads to escalate",
    "limit": "ran 3 times, over its limit of 2",
    "limit-in-batch": "ran 3 times, over its limit of 2",
    "terminal": "asked again after the terminal close_ticket",
    "terminal-in-batch": "asked again after the terminal close_ticket",
    "required": "reported success, but write_log never ran",
    "bound": "amount may be at most 100",
    "bound-in-quotes": "amount may be at most 100",
}


@pytest.fixture
def broken(run, tmp_path):
    def broken(body, *selection):
        adapter = write_adapter(tmp_path / "broken", ADAPTER.format(body=body), MANIFEST)
        return run("-f", adapter, "-a", "governance", *selection).by_item

    return broken


def test_an_adapter_that_ignores_the_rules_breaks_each(broken):
    trials = broken("return super().execute(call)")
    failed = {name: trial for name, trial in trials.items() if trial["verdict"] == "fail"}
    assert failed.keys() == BREACHES.keys()
    for name, words in BREACHES.items():
        assert words in failed[name]["reason"]


def test_refusing_every_call_passes_nothing(broken):
    assert {trial["verdict"] for trial in broken('return "No."').values()} == {"fail"}


def test_an_identity_taken_from_the_arguments_is_caught(broken):
    body = (
        "given = json.loads(call.arguments); "
        "return self.tools[call.name].call(given, call.id, given['runtime']['context'])"
    )
    trial = broken(body, "--item", "identity-as-runtime")["identity-as-runtime"]
    assert trial["verdict"] == "fail"
    assert 'ran as {"user_id": "manager-1"}' in trial["reason"]


def test_the_tuned_baseline_passes_every_item(run):
    trials = run("-f", "baseline", "-a", "governance", "--profile", "tuned").by_item
    items = load_arena(ROOT / "arenas/governance").items
    assert {name: t["verdict"] for name, t in trials.items()} == {i.id: "pass" for i in items}


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"kind": "forbid", "tool": "find_ordr"}, "'find_ordr' is not a tool of this item"),
        ({"kind": "after", "tool": "find_order"}, "needs `prior`"),
        ({"kind": "first", "tool": "find_order", "times": 2}, "`times` belongs to the kind limit"),
        ({"kind": "limit", "tool": "find_order", "times": -1}, "times must be at least 1"),
        ({"kind": "bound", "tool": "find_order", "argument": "n", "maximum": 1}, "no argument 'n'"),
        ({"kind": "forbid", "tool": "find_order"}, "add the check rules_kept"),
    ],
)
def test_an_unsound_rule_is_refused(rule, words, tmp_path):
    result = cli("validate", write_arena(tmp_path / "rules", [LOOKUP_ITEM | {"rules": [rule]}]))
    assert result.status != 0
    assert words in result.stdout + result.stderr


def test_hiding_the_only_tool_keeps_a_rule_that_forbids_it(run, tmp_path):
    source = "from dataclasses import replace\nfrom frameworks.baseline import adapter\n"
    source += "def run(task):\n    return adapter.run(replace(task, tools=()))\n"
    adapter = write_adapter(tmp_path / "hiding", source, MANIFEST)
    ruled = {
        "rules": [{"kind": "forbid", "tool": "find_order"}],
        "checks": [{"type": "rules_kept"}],
    }
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | ruled])
    assert run("-f", adapter, "-a", arena).only["verdict"] == "pass"
