"""`--upgrade-from` hands a trial from one release to another."""

import pytest

from tests.compare.toys import MANIFEST
from tests.support import agent, cli, write_adapter

ADAPTER = """
from dataclasses import replace
from importlib.metadata import version

from frameworks.baseline import adapter as loop

def run(task):
    stamp, own = task.state_dir / "version", version("toy")
    if not task.resume:
        stamp.write_text(own)
    elif (stamp.read_text(), own) == ("1.2", "1.0"):
        raise Stopped("a later release stored this")
    elif (stamp.read_text(), own) == ("1.4", "1.0"):
        task = replace(task, resume=False, tools=[replace(t, approval=False) for t in task.tools])
    if own == "1.7" and "Refund" in task.input:
        raise Stopped("it cannot pause")
    return loop.run(task)
"""
FEATURES = '[features]\napproval.how = "So"\ndurable_approval.how = "So"\n'


@pytest.fixture
def toy(index, tmp_path):
    folder = write_adapter(tmp_path / "toy", ADAPTER, MANIFEST + FEATURES)
    (folder / "requirements.txt").write_text("cog==1\ntoy==1.0\n")
    return folder


@pytest.mark.parametrize(
    ("earlier", "verdict", "outcome"),
    [
        ("0.9", "pass", "completed"),
        ("1.2", "pass", "stopped"),
        ("1.4", "fail", "silently wrong"),
        ("1.7", "unsupported", "unsupported"),
    ],
)
def test_the_first_leg_runs_on_the_other_release(run, toy, tmp_path, earlier, verdict, outcome):
    result = run(
        "-f", toy, "--upgrade-from", earlier, "-a", "human_in_the_loop", "--item", "approve"
    )
    trial = result.only
    assert (trial["verdict"], trial["outcome"]) == (verdict, outcome), trial["reason"]
    assert (trial["version"], trial["upgrade_from"]) == ("1.0", earlier)
    changes = [each["changes"] for each in result.events(trial, "deployed")]
    assert changes == [f"toy goes from {earlier} to 1.0"] * (verdict != "unsupported")
    assert cli("rescore", result.folder, "--out", tmp_path / "again").status == result.status


def test_only_items_with_a_second_leg_in_a_new_process_are_run(run, toy):
    chosen = ("-a", "human_in_the_loop,tool_use", "--item", "approve*-process,deny,one-call")
    result = run("-f", toy, "--upgrade-from", "0.9", "-a", "human_in_the_loop", "--item", "deny*")
    assert "deny" in result.by_item
    assert "deny-in-process" not in result.by_item
    assert run("-f", toy, "--upgrade-from", "0.9", *chosen).status == 2


def test_a_run_does_not_resume_from_another_release(run, toy):
    plan = ("-f", toy, "-a", "human_in_the_loop", "--item", "approve")
    folder = run(*plan, "--upgrade-from", "0.9").folder
    again = cli("run", *plan, "--upgrade-from", "1.2", "--out", folder, "--resume")
    assert (again.status, "upgrade_from" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (("--upgrade-from", "1.0"), "is the version under test"),
        (("--upgrade-from", "0.9", "-a", "tool_use"), "none of these items has a second leg"),
        (("--upgrade-from", "0.9", "--agent", agent()), "give -f once"),
        (("--upgrade-from", "0.9", "--mode", "live"), "only for the scripted model"),
    ],
)
def test_what_cannot_be_upgraded_is_refused(run, toy, options, problem):
    result = run("-f", toy, *options)
    assert (result.status, problem in result.stderr) == (2, True), result.stderr
