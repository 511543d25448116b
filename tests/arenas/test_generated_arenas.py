"""Generated files are current, and fidelity, context and multi_agent are passable."""

import importlib

import pytest

from arena.judge.checks.registry import build_check
from arena.load.arenas import load_arena
from arena.schema import violations
from tests.support import ROOT, cli

NAMES = ("fidelity", "context", "multi_agent")


@pytest.mark.parametrize("name", sorted(p.parent.name for p in ROOT.glob("arenas/*/generate.py")))
def test_the_committed_files_are_the_generated_ones(name):
    for file, text in importlib.import_module(f"arenas.{name}.generate").files().items():
        assert (ROOT / "arenas" / name / file).read_text(encoding="utf-8") == text


@pytest.mark.parametrize("name", NAMES)
def test_items_are_described_and_three_are_smoke(name):
    items = load_arena(ROOT / "arenas" / name).items
    assert all(item.description for item in items)
    assert sum("smoke" in item.tags for item in items) == 3


def test_each_sample_and_route_is_true_of_the_declared_schema():
    for item in load_arena(ROOT / "arenas/fidelity").items:
        if item.id.endswith(("-typed", "-bare")):
            assert (item.tools[0].route == "typed") == item.id.endswith("-typed"), item.id
        if item.id.startswith("schema-"):
            check, schema = build_check(item.checks[0], item.id), item.tools[0].parameters
            assert not any(violations(schema, sample) for sample in check.accepts), item.id
            assert all(violations(schema, sample) for sample in check.rejects), item.id


def test_the_tuned_baseline_passes_all_that_it_supports(run):
    result = run("-f", "baseline", "-a", ",".join(NAMES), "--profile", "tuned")
    others = [trial["item"] for trial in result.trials if trial["verdict"] != "pass"]
    assert all(name.startswith(("handoff-", "agent_as_tool-")) for name in others)
    assert result.status == 0
    trials = result.by_item
    for roles in range(2, 6):
        assert trials[f"pipeline-{roles}"]["model_calls"] == roles + 1
        assert trials[f"pipeline-{roles}"]["measures"] == {"roles": roles}
    assert trials["turns-50"]["measures"]["turns"] == 50
    assert trials["turns-50"]["measures"]["prefix_share"] > 0.95
    assert trials["tools-100"]["measures"]["tools"] == 100
    shown = cli("show", result.folder, "baseline", "fidelity", "prompt-plain", "--added")
    assert shown.stdout == "Added to request 1: nothing\n"


@pytest.mark.frameworks
@pytest.mark.parametrize("framework", ["openai_agents", "google_adk"])
def test_delegation_works_through_named_and_generic_tools(run, framework):
    items = ("--item", "handoff-3", "--item", "agent_as_tool-3")
    trials = run("-f", framework, "-a", "multi_agent", *items).by_item
    found = {name: (trial["verdict"], trial["model_calls"]) for name, trial in trials.items()}
    assert found == {"handoff-3": ("pass", 4), "agent_as_tool-3": ("pass", 6)}
