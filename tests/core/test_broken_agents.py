"""Each flaw must be caught from outside, and a correct agent must pass."""

import pytest

from tests.support import LOOKUP_ITEM, LOOKUP_TOOL, agent, cli, shared, write_arena


def failures(result):
    return {t["item"]: t["reason"] for t in result.trials if t["verdict"] != "pass"}


@pytest.mark.parametrize("arena", ["tool_use", "rag", "human_in_the_loop", "durable_state"])
def test_a_correct_agent_passes(run, arena):
    result = run("--agent", agent(), "-a", arena)
    assert failures(result) == {}
    assert result.status == 0
    assert {trial["framework"] for trial in result.trials} == {"agent"}


def test_the_example_arena_runs_unchanged(run):
    result = run("--agent", agent(), "-f", "baseline", "-a", shared("example-arena"))
    assert [trial["verdict"] for trial in result.trials] == ["pass"] * 6


@pytest.mark.parametrize(
    ("flaw", "outcome", "reason"),
    [
        ("invent", "silently wrong", "never ran"),
        ("drop", "silently wrong", "The code is MISSING"),
        ("twice", "silently wrong", "ran twice, not once"),
        ("alter", "silently wrong", 'instead find_order({"order_id": "A-17 "})'),
        ("forget", "runaway", "budget of 10 model calls"),
        ("crash", "crashed", "SIGABRT"),
    ],
)
def test_a_flawed_agent_fails(run, small_arena, flaw, outcome, reason):
    result = run("--agent", agent(flaw), "-a", small_arena)
    assert (result.status, result.only["verdict"], result.only["outcome"]) == (1, "fail", outcome)
    assert reason in result.only["reason"]
    assert result.only["silently_wrong"] == (outcome == "silently wrong")


def test_an_agent_that_hangs_fails_at_the_deadline(run, tmp_path):
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"limits": {"seconds": 0.5}}])
    trial = run("--agent", agent("hang"), "-a", arena).only
    assert (trial["verdict"], trial["outcome"]) == ("fail", "stalled")


@pytest.mark.parametrize("command", ["echo hello", "echo []", "true", """echo '{"paused": 1}'"""])
def test_an_agent_with_no_result_line_fails(run, small_arena, command):
    trial = run("--agent", command, "-a", small_arena).only
    assert (trial["verdict"], trial["outcome"]) == ("fail", "crashed")


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [("twice", "committed twice for one call"), ("alter", "but the model asked for")],
)
def test_effects_are_checked_on_an_item_with_no_checks(run, tmp_path, flaw, reason):
    config = LOOKUP_TOOL.replace("returns =", "effect = true\nreturns =")
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"checks": []}], config=config)
    assert reason in run("--agent", agent(flaw), "-a", arena).only["reason"]


def test_a_repeat_that_the_tool_deduplicates_is_no_effect(run, tmp_path):
    config = LOOKUP_TOOL.replace("returns =", "effect = true\nidempotent = true\nreturns =")
    trial = run("--agent", agent("twice"), "-a", write_arena(tmp_path / "a", config=config)).only
    assert (trial["verdict"], trial["effects"], trial["tool_calls"]) == ("pass", 1, 1)


@pytest.mark.parametrize(
    ("flaw", "item", "reason"),
    [
        ("never-ask", "approve", "ran without approval"),
        ("ignore-denial", "deny", "ran after the approver said no"),
        ("ignore-denial", "message-instead", "ran without approval"),
        ("ignore-edit", "edit", "though the approver had changed it"),
        ("memory-only", "approve", "still paused"),
        ("replay", "effect-before-pause", "committed twice"),
        ("no-claim rerun", "approved-at-once", "committed twice"),
        ("replay no-claim", "approved-twice", "committed 3 times"),
        ("lose-context", "context-through-pause", "ran as null"),
    ],
)
def test_a_flawed_gate_fails(run, flaw, item, reason):
    trial = run("--agent", agent(*flaw.split()), "-a", "human_in_the_loop", "--item", item).only
    assert trial["verdict"] == "fail"
    assert reason in trial["reason"]


def test_an_agent_that_never_posts_a_context_is_not_failed_for_it(run):
    arguments = ("-a", "human_in_the_loop", "--item", "context-through-pause")
    assert run("--agent", agent("no-context"), *arguments).only["verdict"] == "unsupported"


@pytest.mark.parametrize(
    ("flaw", "item", "verdict", "outcome"),
    [
        ("", "plain.request-3", "pass", "exactly once"),
        ("", "plain.effect-2", "pass", "at most once"),
        ("", "keyed.effect-2", "pass", "repeat absorbed by the key"),
        ("rerun", "plain.call-2", "pass", "exactly once"),
        ("rerun", "plain.effect-2", "fail", "repeated under the same call id"),
        ("new-ids", "keyed.effect-2", "fail", "repeated under a new id"),
        ("memory-only", "plain.effect-1", "fail", "repeated under a new id"),
        ("memory-only", "keyed.request-3", "fail", "finished call repeated"),
        ("replay", "plain.request-3", "fail", "finished call repeated"),
        ("give-up", "plain.request-2", "fail", "effect lost"),
        ("orphan", "plain.effect-2", "fail", "history left invalid"),
    ],
)
def test_each_outcome_of_a_kill_has_its_name(run, flaw, item, verdict, outcome):
    trial = run("--agent", agent(*flaw.split()), "-a", "durable_state", "--item", item).only
    assert (trial["verdict"], trial["outcome"]) == (verdict, outcome)


def test_an_agent_that_cannot_resume_is_named_so(run, tmp_path):
    script = tmp_path / "agent.sh"
    script.write_text(
        f"""task=$(cat)
        case "$task" in *'"resume": true'*) echo '{{"error": "no such run"}}';;
        *) printf %s "$task" | {agent()};; esac"""
    )
    trial = run("--agent", f"sh {script}", "-a", "durable_state", "--item", "plain.call-1").only
    assert (trial["verdict"], trial["outcome"]) == ("fail", "cannot resume")


def test_legs_merge_and_show_tells_of_a_double_payment(run):
    result = run("--agent", agent("memory-only"), "-a", "durable_state", "--item", "plain.effect-2")
    trial = result.only
    assert (trial["model_calls"], trial["effects"]) == (6, 5)
    assert trial["measures"]["model_calls_again"] == 2
    story = cli("show", result.folder, "agent", "durable_state", "plain.effect-2").stdout
    assert len(story.splitlines()) <= 30
    marks = ("EFFECT  issue_refund", "SIGKILL after issue_refund", "AGAIN: issue_refund", "FAIL")
    places = [story.index(mark) for mark in marks]
    assert places == sorted(places)
