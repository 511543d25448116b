"""`diff` of one profile with another."""

import json
import shlex
import shutil

import pytest

from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, cli, write_arena

PARTIAL = "stock+retries+validate"


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    """Only a profile with retries gets past the fault. `stock+validate` changes nothing."""
    folder = tmp_path_factory.mktemp("profiles")
    write_arena(folder / "desk", [LOOKUP_ITEM], {"lookup": [{"status": 500}, *LOOKUP_STEPS]})
    profiles = f"stock,tuned,stock+validate,{PARTIAL}"
    cli("run", "-f", "baseline", "-a", "desk", "--profile", profiles, "--out", "all", cwd=folder)
    return folder


def test_each_format_says_which_profiles_it_compared(here):
    said = "Compared across profiles: A is stock, and B is tuned."
    for form in ("terminal", "markdown", "json"):
        result = cli("diff", "all:stock", "all:tuned", "--format", form, cwd=here)
        assert (result.status, said in result.stdout) == (1, True), result.stderr
    document = json.loads(result.stdout)
    assert document["profiles"] == {"before": "stock", "after": "tuned"}
    (comparison,) = document["comparisons"]
    assert comparison["paired"] == 1
    assert "requests" in {change["aspect"] for change in comparison["changes"]}


def test_profiles_that_were_not_named_are_not_paired(here):
    for name, profile in (("a.json", "stock"), ("b.json", "stock+validate")):
        assert cli("snapshot", f"all:{profile}", "--out", name, cwd=here).status == 0
    for first in ("a.json", "a.json:stock"):
        refused = cli("diff", first, "b.json", cwd=here)
        assert refused.status == 2
    offered = shlex.split(refused.stderr.split("`")[1].partition("arena ")[2])
    assert offered == ["diff", "a.json:stock", "b.json:stock+validate"]
    assert cli(*offered, cwd=here).status == 0


def test_a_path_keeps_its_colon_and_a_profile_goes_with_a_version(here):
    shutil.copytree(here / "all", here / "at@12:30")
    version = json.loads((here / "all/run.json").read_text())["frameworks"][0]["version"]
    assert "4 trials paired" in cli("diff", "at@12:30", "all", cwd=here).stdout
    sides = f"at@12:30:stock+validate+retries@{version}", f"all@{version}:{PARTIAL}"
    result = cli("diff", *sides, cwd=here)
    assert (result.status, "1 trial paired" in result.stdout) == (0, True), result.stderr
    assert "across" not in result.stdout


def test_an_unknown_profile_is_refused(here):
    result = cli("diff", "all:stock", "all:tunde", cwd=here)
    assert result.status == 2
    assert "holds no profile 'tunde'; did you mean 'tuned'?" in result.stderr
