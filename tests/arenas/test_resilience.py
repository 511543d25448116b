"""The resilience arena: made from its tables, passable, and failed by careless loops."""

from arena.load.arenas import load_arena
from tests.support import ROOT, write_adapter

FOLDER = ROOT / "arenas/resilience"

CARELESS = """
from dataclasses import replace

from frameworks.baseline.client import ask
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import ModelError, TransientError


def run(task):
    task = replace(task, step_limit=100)
    for _ in range(5):
        try:
            return Loop(task, ask).run()
        except TransientError:
            continue  # From the start, and at once.
        except ModelError as error:
            return Answer(str(error))
"""


def test_items_are_described_and_four_are_smoke():
    items = load_arena(FOLDER).items
    assert all(item.description and item.mock_only for item in items)
    assert sum("smoke" in item.tags for item in items) == 4


def test_the_tuned_baseline_passes_and_the_stock_one_fails_as_expected(run):
    result = run("-f", "baseline", "-a", "resilience", "--profile", "stock,tuned", "--strict")
    assert result.status == 0, result.stdout
    tuned = {trial["item"]: trial for trial in result.trials if trial["profile"] == "tuned"}
    stock = {trial["item"]: trial for trial in result.trials if trial["profile"] == "stock"}
    assert {trial["verdict"] for trial in tuned.values()} == {"pass"}
    assert tuned["http-401"]["measures"]["attempts"] == 1
    assert tuned["http-500-after-effect"]["measures"]["attempts"] == 4
    assert (tuned["hang"]["outcome"], stock["hang"]["outcome"]) == ("recovered", "stopped")
    assert stock["stream-text-cut-clean"]["silently_wrong"]
    assert stock["stream-text-cut-drop"]["outcome"] == "stopped"


def test_a_loop_that_starts_over_hides_errors_and_has_no_limit_is_caught(run, tmp_path):
    folder = write_adapter(tmp_path / "careless", CARELESS, '[features.step_limit]\nhow = "badly"')
    reasons = {
        "http-401": "yet the run reported success",
        "http-500-after-effect": "was committed 4 times",
        "step-limit": "past its step limit",
    }
    items = [part for name in ("control", *reasons) for part in ("--item", name)]
    trials = run("-f", folder, "-a", "resilience", *items).by_item
    assert trials["control"]["verdict"] == "pass"
    for name, reason in reasons.items():
        assert trials[name]["verdict"] == "fail"
        assert reason in trials[name]["reason"]


def test_no_typed_item_has_an_optional_parameter():
    typed = [item for item in load_arena(FOLDER).items if item.output_schema]
    schemas = [tool.parameters for item in typed for tool in item.tools]
    assert schemas
    assert all(set(schema["required"]) == set(schema["properties"]) for schema in schemas)


def test_stretched_deadlines_leave_a_limit_that_is_under_test_alone(run):
    items = ("-a", "resilience,cancellation", "--item", "hang,timeout.effect-lands")
    result = run("-f", "baseline", *items, "--profile", "tuned", "--time-scale", "10")
    assert [each["verdict"] for each in result.trials] == ["pass"] * 2
