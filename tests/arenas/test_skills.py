"""The skills arena against a right loader and broken ones."""

import pytest

from tests.support import LOOKUP_ITEM, cli, write_adapter, write_arena

FEATURES = '[features]\nskills.how = "By hand."\nskill_files.how = "By hand."\n'
SOURCE = """
from dataclasses import replace
from frameworks.baseline import adapter
from frameworks.shared import loop_skills

def run(task):
    everything = "".join(file.read_text() for file in task.skills.rglob("*.md"))
    task = replace(loop_skills.with_skills(task), skills=None)
    return adapter.run(replace(task, {}))
"""
EAGER = "system_prompt=task.system_prompt + everything"


def test_the_baseline_passes_and_pays_for_more_skills(run):
    trials = run("-f", "baseline", "-a", "skills", "--profile", "tuned").by_item
    assert {trial["verdict"] for trial in trials.values()} == {"pass"}
    one, twenty = (trials[f"choose-{n}"]["measures"]["tokens_to_choose"] for n in (1, 20))
    assert twenty > 2 * one > 0


@pytest.mark.parametrize(
    ("flaw", "item", "reason"),
    [
        (EAGER, "choose-1", "request 1 held the text of customs-forms before the model asked"),
        (EAGER, "choose-none", "which the model never asked for"),
        ("system_prompt=task.system_prompt[:-12]", "choose-1", "without the whole description"),
        ("tools=task.tools[:1]", "files-read", "the text of rates.md never reached the model"),
    ],
)
def test_a_broken_loader_is_caught(run, tmp_path, flaw, item, reason):
    adapter = write_adapter(tmp_path / "mine", SOURCE.format(flaw), FEATURES)
    trial = run("-f", adapter, "-a", "skills", "--item", item).only
    assert trial["verdict"] == "fail"
    assert reason in trial["reason"]


def test_validate_names_what_is_wrong_with_a_skill(tmp_path):
    skill = {"name": "../up", "description": "", "body": "", "files": {"../../x": ""}}
    script = {"lookup": [{"calls": [{"name": "use_skill"}]}, {"text": "Done."}]}
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"checks": [], "skills": [skill]}], script)
    errors = cli("validate", arena).stderr
    for words in ("name '../up'", "file '../../x'", "needs a description", "use_skill takes"):
        assert words in errors


@pytest.mark.frameworks
@pytest.mark.parametrize("framework", ["google_adk", "langgraph"])
def test_the_model_finds_its_way_by_a_list_tool_or_by_paths(run, framework):
    trial = run("-f", framework, "-a", "skills", "--item", "files-read").only
    assert (trial["verdict"], trial["model_calls"]) == (
        "pass",
        4 if framework == "google_adk" else 3,
    )
