"""What users stored with a release opens whole in every later one. Never edit the samples."""

import shutil

import pytest

from tests.support import ROOT, cli, read_trials

SAMPLES = pytest.mark.parametrize(
    "sample", sorted((ROOT / "tests/samples").glob("format-*")), ids=lambda path: path.name
)
VERDICTS = {"lookup": "pass", "edited": "pass", "killed": "fail"}


@SAMPLES
def test_a_stored_arena_and_its_expectations_still_run(run, sample):
    result = run(
        "-f", "baseline", "-a", sample / "desk", "--expected", sample / "expected.json", "--strict"
    )
    assert result.status == 0
    assert {trial["item"]: trial["verdict"] for trial in result.trials} == VERDICTS


@SAMPLES
def test_a_stored_run_opens_in_every_command(sample, tmp_path):
    stored = sample / "run"
    assert "AGAIN: refund" in cli("show", stored, "baseline", "desk", "killed").stdout
    assert cli("diff", sample / "snapshot.json", stored).status == 0
    for command in ("chart", "report", "merge"):
        assert cli(command, stored, "--out", tmp_path / command).status == 0
    known = ("--expected", sample / "expected.json")
    assert cli("rescore", stored, *known, "--out", tmp_path / "rescore").status == 0
    assert {t["item"]: t["verdict"] for t in read_trials(tmp_path / "rescore")} == VERDICTS


@pytest.mark.parametrize(
    "stored",
    [ROOT / "tests/samples/live-1", *(each.parent for each in ROOT.glob("results/*/run.json"))],
    ids=lambda path: path.name,
)
def test_a_published_live_run_is_judged_alike(stored, tmp_path):
    assert "Verdicts that changed: 0" in cli("rescore", stored, "--out", tmp_path / "again").stdout
    assert cli("report", stored, "--out", tmp_path / "report").status == 0


BEFORE_FINDINGS = ROOT / "tests/samples/release-0bd790b"
"""Its lines, snapshot and expectations name no finding, and `idle_checks` is refused today."""


def test_a_run_from_before_findings_opens_and_rescores_alike(tmp_path):
    stored, known = BEFORE_FINDINGS / "run", ("--expected", BEFORE_FINDINGS / "expected.json")
    assert cli("diff", BEFORE_FINDINGS / "snapshot.json", stored).status == 0
    assert "PASS" in cli("show", stored, "baseline", "idle_checks", "misspelt").stdout
    for command in ("chart", "report", "merge", "snapshot"):
        assert cli(command, stored, "--out", tmp_path / command).status == 0
    assert cli("rescore", stored, *known, "--strict", "--out", tmp_path / "again").status == 0
    again = read_trials(tmp_path / "again")
    assert [t["verdict"] for t in again] == [t["verdict"] for t in read_trials(stored)]
    found = [[each["code"] for each in t["findings"]] for t in again if t["verdict"] == "fail"]
    assert found == [["effect-repeated"]] * 2


def test_its_snapshot_and_expectations_still_fit_a_new_run(run):
    known = ("--expected", BEFORE_FINDINGS / "expected.json", "--strict")
    like = ("--like", BEFORE_FINDINGS / "snapshot.json")
    result = run(
        "-f", "baseline", "-a", BEFORE_FINDINGS / "desk", "--profile", "all", *known, *like
    )
    assert result.status == 0
    assert "at most once" in {trial["outcome"] for trial in result.trials}
    compared = cli("diff", BEFORE_FINDINGS / "snapshot.json", result.folder, "--full").stdout
    assert "2 trials changed, 2 in verdict" in compared
    assert "desk/" not in compared
    assert run("-f", "baseline", "-a", BEFORE_FINDINGS / "idle_checks").status == 2


def test_a_stored_recording_replays_and_its_run_is_judged_alike(run, tmp_path):
    def findings(trials):
        return {t["item"]: [each["code"] for each in t["findings"]] for t in trials}

    sample = shutil.copytree(ROOT / "tests/samples/recording-1", tmp_path / "app")
    shutil.copy(ROOT / "tests/apps/programs/loop.py", sample)
    stored = findings(read_trials(sample / "run"))
    assert (stored["kill.effect-1"], stored["kill.effect-2"]) == ([], ["effect-repeated"])
    assert findings(run("-a", sample / "rec", "--item", ",".join(stored)).trials) == stored
    assert cli("rescore", sample / "run", "--out", tmp_path / "again").status == 1
    assert findings(read_trials(tmp_path / "again")) == stored


@pytest.mark.frameworks
@pytest.mark.xdist_group("openai_agents")
def test_a_snapshot_from_before_the_default_wires_diffs_clean_with_like(run):
    snapshot = BEFORE_FINDINGS / "wires.snapshot.json"
    plan = ("-f", "baseline,openai_agents", "-a", BEFORE_FINDINGS / "desk", "--item", "fault")
    moved = cli("diff", snapshot, run(*plan).folder)
    assert (moved.status, "--like A" in moved.stdout) == (1, True)
    assert cli("diff", snapshot, run(*plan, "--like", snapshot).folder).status == 0
    assert "none of these" in run("-f", "baseline", "-a", "rag", "--like", snapshot).stderr
