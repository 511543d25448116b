"""Recoveries that a framework offers, and that its adapter must not throw away."""

import pytest

from arena.explore.ingredients import named
from arena.explore.items import write_item
from tests.support import LOOKUP_CALL, LOOKUP_ITEM, LOOKUP_STEPS, LOOKUP_TOOL, write_arena

pytestmark = pytest.mark.frameworks

GATED = {"name": "find_order", "effect": True, "approval": True}


def test_tuning_keeps_the_retries_of_pydantic_ais_client(run, tmp_path):
    busy = {"status": 503, "headers": {"retry-after-ms": "1"}}
    arena = write_arena(tmp_path / "a", scripts={"lookup": [busy, *LOOKUP_STEPS]})
    result = run("-f", "pydantic_ai", "-a", arena, "--profile", "stock,tuned")
    assert [(each["verdict"], each["model_calls"]) for each in result.trials] == [("pass", 3)] * 2


@pytest.mark.parametrize("name", ["microsoft_af", "openai_agents", "strands"])
def test_a_kill_inside_an_approved_call_brings_back_that_call(run, tmp_path, name):
    item = LOOKUP_ITEM | {
        "tools": [GATED | {"idempotent": True}],
        "approvals": [{"approve": True}],
        "kills": [{"at": "effect", "tool": "find_order"}],
        "checks": [{"type": "survives_kill"}, {"type": "contains", "value": "{{random.code}}"}],
    }
    trial = run("-f", name, "-a", write_arena(tmp_path / "a", [item]), "--profile", "tuned").only
    assert (trial["verdict"], trial["effects"], trial["model_calls"]) == ("pass", 1, 2)


@pytest.mark.parametrize("name", ["openai_agents", "strands"])
def test_a_pause_that_the_run_has_left_behind_is_not_taken_up_again(run, tmp_path, name):
    item = LOOKUP_ITEM | {
        "tools": [GATED, "find_parcel"],
        "approvals": [{"approve": True}],
        "kills": [{"at": "call", "tool": "find_parcel"}],
        "checks": [{"type": "survives_kill"}],
    }
    steps = [LOOKUP_STEPS[0], {"calls": [LOOKUP_CALL | {"name": "find_parcel"}]}, LOOKUP_STEPS[1]]
    tools = LOOKUP_TOOL + LOOKUP_TOOL.replace("find_order", "find_parcel").replace("code}", "box}")
    arena = write_arena(tmp_path / "a", [item], {"lookup": steps}, tools)
    trial = run("-f", name, "-a", arena, "--profile", "tuned").only
    assert (trial["verdict"], trial["effects"]) == ("pass", 1)


def test_the_tuned_claude_agent_sdk_outlasts_as_many_faults_as_the_tuned_baseline(run):
    chosen = ("-a", "resilience", "--item", "http-500-after-effect", "--profile", "tuned")
    result = run("-f", "baseline,claude_agent_sdk", *chosen)
    assert [each["outcome"] for each in result.trials] == ["recovered"] * 2


def test_a_killed_handoff_is_finished_before_it_is_given_a_message(run, tmp_path):
    item, script = write_item(named("handoff.kill-call.then-message"))
    arena = write_arena(tmp_path / "a", [item], {item["id"]: script})
    assert run("-f", "microsoft_af", "-a", arena).only["verdict"] == "pass"
