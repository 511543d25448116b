"""`--profile stock+ID`: one tuned setting, alone."""

import json
import re

import pytest

from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import ROOT, cli

RACE = ("-f", "baseline", "-a", "human_in_the_loop", "--item", "approved-at-once")


def test_only_the_setting_that_matters_changes_the_verdict(run):
    result = run(*RACE, "--profile", "stock+lock,stock+validate", "--strict")
    verdicts = {each["profile"]: each["verdict"] for each in result.trials}
    assert (verdicts, result.status) == ({"stock+lock": "pass", "stock+validate": "fail"}, 0)
    shown = cli("show", result.folder, *RACE[1::2], "--profile", "stock+lock").stdout
    assert "Lock the stored run" in shown
    assert "Validate arguments" not in shown
    chosen = cli("choose", result.folder, "--need", "approval-race", "--format", "json").stdout
    assert [each["id"] for each in json.loads(chosen)["qualify"][0]["settings"]] == ["lock"]


@pytest.mark.parametrize(("cure", "answer"), [("lock", "yes with a setting"), ("other", "no")])
def test_a_race_known_under_stock_counts_until_its_cure_is_on(run, tmp_path, cure, answer):
    race = {"arena": "*", "item": "*", "profile": "stock", "varies": True, "reason": "A race."}
    known = tmp_path / "expected.json"
    known.write_text(json.dumps({"format": 1, "expectations": [race | {"cured_by": cure}]}))
    result = run(*RACE, "--profile", "stock+lock", "--expected", known)
    (row,) = json.loads(cli("choose", result.folder, "--format", "json").stdout)["qualify"]
    assert row["guarantees"]["approval-race"]["status"] == answer


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--profile", "stock+lok"), "did you mean 'lock'?"),
        (("--profile", "stock+"), "no framework here has such settings"),
        (("--profile", "tuned+lock"), "unknown value 'tuned+lock'"),
        (("--profile", "stock+lock", "-f", "langgraph"), "langgraph has none of these settings"),
    ],
)
def test_a_setting_that_is_not_there_is_refused(run, arguments, message):
    result = run(*RACE, *arguments)
    assert result.status == 2
    assert message in result.stderr


@pytest.mark.parametrize("name", bundled_frameworks())
def test_an_adapter_asks_for_just_the_ids_that_its_manifest_has(name):
    framework = load_framework(bundled_frameworks()[name])
    manifest, files = framework.manifest, [*framework.folder.glob("*.py")]
    files += (ROOT / "frameworks/shared").glob("loop*.py") if manifest.control else ()
    source = "".join(each.read_text(encoding="utf-8") for each in files)
    asked = set(re.findall(r'"([\w-]+)" in (?:self\.)?task\.settings', source))
    only_tuned = [key for key, each in manifest.features.items() if each.profiles == ("tuned",)]
    asked |= {each.id for each in manifest.settings if {*each.features} & {*only_tuned}}
    assert asked == set(manifest.switches())
    assert {each.cured_by for each in framework.expectations} <= {"", *asked}
    assert [each.name for each in manifest.settings if re.search(r"=[,)]", each.name)] == []
