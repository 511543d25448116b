"""What users stored with a release opens whole in every later one. Never edit the samples."""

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
