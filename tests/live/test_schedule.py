"""Kills and a provider's faults, played around a live model."""

import pytest

from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, LOOKUP_TOOL, write_arena

EFFECT = LOOKUP_TOOL.replace("returns =", "effect = true\nreturns =")
BUSY = {"status": 429, "headers": {"retry-after": "0"}}
ITEM = LOOKUP_ITEM | {"checks": LOOKUP_ITEM["checks"][1:]}
SURVIVES = {"checks": [{"type": "survives_kill"}]}


@pytest.fixture
def play(live, provider, tmp_path):
    def play(keys, *options, steps=LOOKUP_STEPS):
        arena = write_arena(tmp_path / "mine", [ITEM | keys], {"lookup": steps}, EFFECT)
        server = provider()
        result = live(server, "-a", arena, "--item", "lookup", *options)
        return result, result.only, server

    return play


@pytest.mark.parametrize("options", [(), ("--stream",)])
def test_a_429_and_a_kill_at_a_reply(play, options):
    options += ("--profile", "tuned")
    keys = {"faults": [BUSY | {"after": "find_order"}], "kills": [{"at": "reply", "step": 1}]}
    result, trial, server = play(keys, *options)
    assert (trial["verdict"], trial["outcome"], trial["effects"]) == ("pass", "recovered", 1)
    told = [e.get("status") or e["at"] for e in result.events(trial) if {"status", "at"} & e.keys()]
    assert told == [200, "reply", 200, 429, 200]
    # The provider never hears of the refused request, and the killed reply is paid for.
    assert (len(server.seen), trial["prompt_tokens"]) == (3, 900)


def test_a_double_payment_after_a_kill_is_seen(play):
    _, trial, _ = play(SURVIVES | {"kills": [{"at": "effect", "tool": "find_order"}]})
    assert (trial["findings"][0]["code"], trial["effects"]) == ("effect-repeated", 2)
    assert list(trial["measures"]) == ["state_bytes"]


def test_a_kill_at_a_request_costs_nothing(play):
    result, trial, server = play({"kills": [{"at": "request", "step": 2}]}, "--profile", "tuned")
    assert [event["subject"] for event in result.events(trial, "killed")] == ["step 2"]
    assert (trial["verdict"], trial["model_calls"], len(server.seen)) == ("pass", 3, 2)


@pytest.mark.parametrize("options", [(), ("--stream",)])
def test_a_reply_that_we_cut_is_not_blamed_on_the_provider(play, options):
    steps = [LOOKUP_STEPS[0], LOOKUP_STEPS[1] | {"cut": "drop"}, LOOKUP_STEPS[1]]
    result, trial, _ = play({"accept": ["recovered", "stopped"]}, *options, steps=steps)
    assert [reply.get("note") for reply in result.events(trial, "model_reply")][1] == "cut (drop)"
    assert trial["verdict"] == "pass", trial["reason"]


def test_a_subject_that_gives_up_at_our_fault_fails(play):
    _, trial, server = play({}, steps=[LOOKUP_STEPS[0], {"status": 400}, LOOKUP_STEPS[1]])
    assert (trial["verdict"], trial["outcome"], len(server.seen)) == ("fail", "stopped", 1)


def test_an_item_with_a_schedule_is_left_out_unless_it_is_named(live, provider, tmp_path):
    arena = write_arena(tmp_path / "mine", [ITEM, ITEM | {"id": "busy", "faults": [BUSY]}])
    result = live(provider(), "-a", arena)
    assert (list(result.by_item), "Leaving out 1 " in result.stderr) == (["lookup"], True)
