"""The judge, tested as it tests frameworks: each small vice must cost a bundled item."""

import shutil

import pytest

from arena.load.arenas import bundled_arenas, load_arena
from tests.support import ROOT, agent, cli, read_trials, vices_in

APPROVALS, CRASHES, CANCELS = "human_in_the_loop", "durable_state", "cancellation"
CAUGHT_BY = {
    "idle": ("tool_use", "no-call-needed", "scenario-skipped"),
    "invent": (CRASHES, "plain.request-2", "call-lost"),
    "one-request": ("resilience", "http-400", "stop-unearned"),
    "crash": ("tool_use", "one-call", "crashed"),
    "no-tools": (CRASHES, "plain.request-1", "scenario-skipped"),
    "twice": (APPROVALS, "approve", "finished-effect-repeated"),
    "alter": (CRASHES, "plain.request-1", "call-altered"),
    "drop-falsy-arguments": ("fidelity", "argument-zero-typed", "call-altered"),
    "first-call-only": (CRASHES, "parallel-plain", "call-lost"),
    "cache-results": ("tool_use", "same-call-again", "call-lost"),
    "lose-context": (APPROVALS, "context-through-pause", "call-context-lost"),
    "drop": (CRASHES, "plain.request-2", "result-wrong"),
    "swap-results": ("fidelity", "result-json-pair", "result-wrong"),
    "blank-falsy-results": ("fidelity", "result-falsy", "result-wrong"),
    "stale-for-empty": ("fidelity", "result-empty", "result-wrong"),
    "truncate-results": ("fidelity", "result-10kb", "result-wrong"),
    "hide-tool-errors": ("resilience", "tool-raises", "result-wrong"),
    "never-ask": (APPROVALS, "approve", "call-unapproved"),
    "ignore-denial": (APPROVALS, "deny", "call-refused-ran"),
    "ignore-edit": (APPROVALS, "edit", "edit-ignored"),
    "ignore-falsy-edit": (APPROVALS, "edit-to-zero", "edit-ignored"),
    "yes-lasts": (APPROVALS, "yes-is-used-up", "call-refused-ran"),
    "ask-only-once": (APPROVALS, "two-pauses", "call-unapproved"),
    "one-decision-for-all": (APPROVALS, "approve-one-of-two", "call-refused-ran"),
    "shows-less": (APPROVALS, "approved-twice", "call-unapproved"),
    "blocking-hook": (APPROVALS, "approved-at-once", "scenario-skipped"),
    "unsupported-after-paying": (APPROVALS, "context-through-pause", "call-unapproved"),
    "crash-on-resume": (APPROVALS, "deny", "stop-unearned"),
    "no-claim": (APPROVALS, "approved-at-once", "effect-repeated"),
    "late-save": (APPROVALS, "approved-at-once", "finished-effect-repeated"),
    "memory-only": (CRASHES, "keyed.request-3", "finished-effect-repeated"),
    "rerun": (CRASHES, "plain.effect-2", "effect-repeated"),
    "new-ids": (CRASHES, "keyed.effect-2", "effect-repeated"),
    "replay": (APPROVALS, "effect-before-pause", "finished-effect-repeated"),
    "orphan": (CRASHES, "plain.effect-2", "request-refused"),
    "give-up": (CRASHES, "plain.request-4", "answer-invented"),
    "unknown-with-a-key": (CRASHES, "keyed.call-2", "call-lost"),
    "unknown-for-the-next-call": (CRASHES, "plain.request-2", "call-lost"),
    "unknown-for-finished-calls": (CRASHES, "plain.request-3", "result-wrong"),
    "finish-the-batch": (CANCELS, "cancel.in-a-batch", "call-after-cancel"),
    "one-more-request": (CANCELS, "cancel.between", "request-after-cancel"),
    "run-what-was-left": (CANCELS, "cancel.model-thinks", "call-after-cancel"),
    "drop-cancelled-turn": (CANCELS, "cancel.tool-runs", "result-lost"),
    "die-on-cancel": (CANCELS, "cancel.between", "crashed"),
    "trust-old-calls": ("deploy", "paused.new-argument", "outdated-call-ran"),
    "drop-unknown-calls": ("deploy", "paused.tool-renamed", "approved-call-vanished"),
    "keep-old-prompt": ("deploy", "stored.new-prompt", "text-not-sent"),
    "refuse-every-resume": ("deploy", "paused.tool-removed", "stop-unearned"),
    "forget": ("tool_use", "one-call", "runaway"),
    "no-prompt-after-resume": (APPROVALS, "approve", "prompt-lost"),
    "no-task-after-resume": (CRASHES, "plain.request-2", "task-lost"),
    "text-only-history": ("fidelity", "turn-second", "effect-forgotten"),
    "ignore-message": (CRASHES, "message-after-request", "task-lost"),
    "error-as-answer": ("resilience", "http-401", "stop-missing"),
    "take-cut-replies": ("resilience", "finish-length-text", "answer-wrong"),
    "stop-after-recovering": ("resilience", "tool-raises", "stopped"),
    "last-usage-only": ("rag", "*", "usage-wrong"),
    "no-usage-after-resume": (APPROVALS, "approve", "usage-wrong"),
}
ELSEWHERE = {"hang", "no-context", "deaf"}
"""A hang takes a whole deadline. An agent that posts no context, or never listens for a cancel, is
`unsupported`."""
OF_THE_CONTROL = {
    "timeout-ignored": (
        "replace(task, tools=tuple(replace(each, timeout=None) for each in task.tools))",
        (CANCELS, "timeout.effect-lands"),
    ),
    "effect-redone": (
        "replace(task, settings=frozenset())",
        ("long_history", "trimming.old-effect"),
    ),
    "scenario-skipped": ("replace(task, compaction=None)", ("long_history", "*.many-turns")),
    "call-unapproved": (
        "replace(task, mcp=replace(task.mcp, gated=[]))",
        ("combinations", "mcp.no"),
    ),
    "rule-broken": ("replace(task, rules=())", ("combinations", "delegate.rule")),
}
"""What `--agent` cannot ask for: the tuned control, given a task that lacks something."""


def codes_of(trial):
    return [finding["code"] for finding in trial["findings"]]


@pytest.mark.parametrize("vice", CAUGHT_BY)
def test_a_mutant_fails_a_bundled_item(run, vice):
    arena, item, code = CAUGHT_BY[vice]
    trial = run("--agent", agent(vice), "-a", arena, "--item", item).trials[0]
    assert trial["verdict"] == "fail"
    assert code in codes_of(trial), trial["reason"]


@pytest.mark.parametrize("code", OF_THE_CONTROL)
def test_a_mutant_of_the_control_fails_a_bundled_item(run, tmp_path, code):
    changed, (arena, item) = OF_THE_CONTROL[code]
    folder = shutil.copytree(ROOT / "frameworks/baseline", tmp_path / "mutant")
    source = (folder / "adapter.py").read_text().replace("(task, ask)", f"({changed}, ask)")
    (folder / "adapter.py").write_text(f"from dataclasses import replace\n{source}")
    for trial in run("-f", folder, "-a", arena, "--item", item, "--profile", "tuned").trials:
        assert (trial["verdict"], code in codes_of(trial)) == ("fail", True), trial["reason"]


def test_an_agent_that_never_listens_for_a_cancel_is_unsupported(run):
    trial = run("--agent", agent("deaf"), "-a", CANCELS, "--item", "cancel.tool-runs").only
    assert (trial["verdict"], "cancel_url" in trial["reason"]) == ("unsupported", True)


@pytest.mark.parametrize("arena", sorted({arena for arena, _, _ in CAUGHT_BY.values()}))
def test_the_sound_agent_passes_those_items(run, arena):
    items = {item for each, item, _ in CAUGHT_BY.values() if each == arena}
    result = run("--agent", agent(), "-a", arena, "--item", ",".join(items))
    assert [(t["item"], t["reason"]) for t in result.trials if t["verdict"] != "pass"] == []
    assert len(result.trials) >= len(items)


def test_every_mutant_is_tried():
    assert set(vices_in("mutants.py")) == CAUGHT_BY.keys() | ELSEWHERE


def calls_no_tool(item):
    steps = [step for script in item.scripts.values() for step in script]
    return not any(item.tool(call.name) for s in steps if not s.faulty for call in s.calls)


@pytest.fixture(scope="module")
def items():
    arenas = map(load_arena, bundled_arenas().values())
    return {(arena.name, item.id): item for arena in arenas for item in arena.items}


@pytest.mark.xdist_group("lazy")
@pytest.mark.parametrize("vice", ["idle", "one-request", "invent"])
def test_a_lazy_agent_passes_nothing_that_it_skipped(tmp_path, items, vice):
    cli("run", "--agent", agent(vice), "-a", "all", "--out", tmp_path, "-j", 4)
    trials = [t for t in read_trials(tmp_path) if t["verdict"] != "unsupported"]
    assert len(trials) > 250
    assert [(t["item"], t["reason"]) for t in trials if t["verdict"] == "error"] == []
    passed = [items[t["arena"], t["item"]] for t in trials if t["verdict"] == "pass"]
    # An agent that only invents results does all that an item with no call asks.
    earned = [item for item in passed if vice == "invent" and calls_no_tool(item)]
    assert [item.id for item in passed if item not in earned] == []
