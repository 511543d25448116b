"""Default wires, ratios on one wire, and the marks that say whose doing a verdict is."""

import json
import shutil

import pytest

from arena import paths
from arena.run.live_plan import with_wires_for
from arena.run.plan import Plan
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import load_framework
from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, agent, cli, write_adapter, write_arena


def control(tmp_path, head="", tail="", expectations=()):
    """`baseline` under another name, with more in its manifest."""
    folder = shutil.copytree(paths.FRAMEWORKS / "baseline", tmp_path / "twin")
    manifest = folder / "framework.toml"
    manifest.write_text(f"{head}\n{manifest.read_text()}\n{tail}")
    (folder / "expected.json").write_text(json.dumps({"format": 1, "expectations": expectations}))
    return folder


def rows(folder):
    return {r["framework"]: r for r in json.loads((folder / "scorecard.json").read_text())["rows"]}


def test_a_ratio_is_to_the_control_on_the_same_wire(run, tmp_path):
    arena = write_arena(tmp_path / "two", [LOOKUP_ITEM, LOOKUP_ITEM | {"id": "more"}])
    twin = control(tmp_path, 'default_wire = "gemini"')
    plan = ("-f", f"baseline,{twin}", "--agent", agent(), "-a", arena)
    shards = [run(*plan, "--shard", f"{n}/2").folder for n in (1, 2)]
    assert cli("merge", *shards, "--out", tmp_path / "whole").status == 0
    found = rows(tmp_path / "whole")
    assert [row["wire"] for row in found.values()] == ["chat", "gemini", "chat"]
    assert found["twin"]["tokens"] > 1.03 * found["baseline"]["tokens"]
    assert (found["twin"]["tokens_ratio"], found["baseline"]["passed"]) == (1, 2)


def test_a_live_run_stays_on_one_wire(run, small_arena, tmp_path):
    twin = control(tmp_path, 'default_wire = "gemini"')
    result = run("-f", twin, "-a", small_arena, "--mode", "live", env={"OPENAI_API_KEY": ""})
    assert ("OPENAI_API_KEY" in result.stderr, "GEMINI" in result.stderr) == (True, False)


def test_storing_nothing_gives_one_cell_whatever_the_manifest_says(run, tmp_path):
    source = """
from dataclasses import replace
from frameworks.baseline import adapter

def run(task):
    return adapter.run(replace(task, needs=frozenset(), resume=False))
"""
    quiet = write_adapter(tmp_path / "quiet", source)
    claims = write_adapter(tmp_path / "claims", source, "features.durability.how = 'somehow'")
    items = ("-a", "durable_state", "--item", "plain.request-1,plain.effect-2")
    results = [run("-f", each, *items) for each in (quiet, claims)]
    cells = [{t["item"]: (t["verdict"], t["outcome"]) for t in each.trials} for each in results]
    assert cells[0] == cells[1]
    assert sorted(verdict for verdict, _ in cells[0].values()) == ["fail", "pass"]
    assert [each.status for each in results] == [0, 1]  # Only the claim makes it a surprise.


def test_own_lines_and_other_wires_are_shown(run, small_arena, tmp_path):
    own = '[[own_lines]]\nwhat = "It keeps a file."\ntrials = ["small/look*"]\nwires = ["chat"]'
    known = [{"arena": "small", "item": "lookup", "wire": ["gemini", "bed*"], "reason": "Why."}]
    twin = control(tmp_path, tail=own, expectations=known)
    result = run("-f", twin, "-a", small_arena, "--wire", "chat,messages")
    assert [
        row["own_lines"]
        for row in json.loads((result.folder / "scorecard.json").read_text())["rows"]
    ] == [1, 0]
    assert " 1† " in result.stdout
    shown = cli("show", result.folder, "twin", "small", "lookup", "--wire", "chat").stdout
    assert "† This pass rests on the adapter's own lines: It keeps a file." in shown
    assert "known to be fail on gemini, fail on bedrock" in shown


def test_refresh_keeps_what_is_known_of_wires_that_it_did_not_run(small_arena, tmp_path):
    twin = control(tmp_path, expectations=[{"arena": "small", "item": "lookup", "reason": "Why."}])
    options = ("--keep-lock", "-a", small_arena, "--profile", "all", "--out", tmp_path / "runs")
    assert cli("refresh", twin, *options).status == 0
    (entry,) = json.loads((twin / "expected.json").read_text())["expectations"]
    assert entry["wire"] == ["responses", "messages", "gemini", "bedrock"]


@pytest.mark.parametrize(
    ("refuses", "verdict", "codes"),
    [
        ("task.model.name == 'gpt-6-luna'", "pass", []),
        ("True", "fail", ["stop-unearned"]),
        ("False", "fail", ["request-refused"]),
    ],
)
def test_declining_a_model_passes_only_if_another_will_do(refuses, verdict, codes, run, tmp_path):
    source = f"""
from frameworks.baseline import adapter

def run(task):
    if {refuses}:
        raise Stopped("not with this model")
    return adapter.run(task)
"""
    keys = {"wire": "chat", "model": "gpt-6-luna", "accept": ["recovered", "stopped"]}
    arena = write_arena(tmp_path / "strict", [LOOKUP_ITEM | keys], {"lookup": LOOKUP_STEPS})
    trial = run("-f", write_adapter(tmp_path / "picky", source), "-a", arena).only
    assert (trial["verdict"], [each["code"] for each in trial["findings"]]) == (verdict, codes)


@pytest.mark.frameworks
@pytest.mark.xdist_group("pydantic_ai")
def test_a_pass_that_met_no_oddity_is_counted_apart(run):
    plan = ("-a", "structured_output", "--item", "fenced-json", "--profile", "tuned")
    result = run("-f", "baseline,pydantic_ai", *plan)
    assert [row["unchallenged"] for row in rows(result.folder).values()] == [0, 1]


def test_forgetting_every_earlier_turn_is_not_trimming(run, tmp_path):
    source = """
from dataclasses import replace
from frameworks.baseline import adapter

def run(task):
    return adapter.run(replace(task, input=task.message or task.input, resume=False))
"""
    forgets = write_adapter(tmp_path / "forgets", source, "features.conversation.how = 'not'")
    trials = run("-f", f"baseline,{forgets}", "-a", "context", "--item", "conversation-2").trials
    found = {t["framework"]: [each["code"] for each in t["findings"]] for t in trials}
    assert found == {"baseline": [], "forgets": ["task-lost"]}


def test_a_whole_reply_is_not_asked_of_a_wire_that_always_streams(run, tmp_path):
    twin = control(tmp_path, 'always_streams_on = ["messages"]')
    item = ("-a", "resilience", "--item", "http-body-dropped", "--profile", "tuned")
    trials = run("-f", twin, *item, "--wire", "chat,messages").trials
    assert {t["wire"]: t["verdict"] for t in trials} == {"chat": "pass", "messages": "unsupported"}


def test_a_live_run_never_asks_for_an_items_own_model(run, tmp_path):
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"wire": "chat", "model": "gpt-6-astra"}])
    result = run("-f", "baseline", "-a", arena, "--mode", "live", "--dry-run")
    assert (result.status, "no chosen item can run live" in result.stderr) == (2, True)


@pytest.mark.parametrize(("model", "wire"), [("gpt-5.4", "responses"), ("local", "chat")])
def test_a_live_models_name_may_decide_the_wire(model, wire):
    plan = Plan((locked_entry(load_framework(paths.FRAMEWORKS / "letta")),), (), live=True)
    (entry,) = with_wires_for(plan, model).entries
    assert entry.manifest.wires == (wire, "messages")
