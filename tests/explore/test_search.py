"""`arena explore`, on real processes."""

import json
import signal

import pytest

from arena import api
from arena.errors import UsageError
from tests.support import ROOT, agent, cli, read_trials, start_cli

VICE = agent("ignore-denial")


def explore(out, *arguments):
    result = cli("explore", *arguments, "--out", out)
    result.folder = out
    return result, api.Exploration.open(out)


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return explore(tmp_path_factory.mktemp("search"), "--agent", VICE, "--trials", 30, "--seed", 1)


@pytest.mark.parametrize(
    ("subject", "trials"),
    [(("-f", "baseline", "--profile", "tuned"), 150), (("--agent", agent()), 60)],
    ids=["control", "agent"],
)
def test_a_sound_subject_raises_no_alarm(tmp_path, subject, trials):
    result, found = explore(tmp_path, *subject, "--trials", trials, "--seed", 7)
    assert (found.causes, found.subjects[0].verdicts) == ([], {"pass": trials})
    assert result.status == 0
    assert "found no fault" in result.stdout


@pytest.mark.xdist_group("search")
def test_a_vice_is_found_and_shrunk_to_what_it_needs(searched):
    result, found = searched
    assert result.status == 1
    worst = found.causes[0]
    assert (worst.status, worst.code, worst.item) == ("new", "call-refused-ran", "no")
    assert "new: call-refused-ran in no" in result.stderr
    assert all({"no", "other-no", "message-instead"} & set(c.ingredients) for c in found.causes)
    offered = result.stdout.partition("python -m arena ")[2].split()
    assert "Findings: call-refused-ran" in cli(*offered).stdout


@pytest.mark.xdist_group("search")
def test_what_was_found_is_an_ordinary_arena_and_run(searched, run, tmp_path):
    folder = searched[0].folder
    assert cli("validate", folder / "found").status == 0
    assert {t["verdict"] for t in run("--agent", VICE, "-a", folder / "found").trials} == {"fail"}
    assert run("--agent", agent(), "-a", folder / "found").status == 0
    assert cli("report", folder, "--out", tmp_path / "report").status == 0


@pytest.mark.xdist_group("search")
def test_a_seed_gives_the_same_search_under_any_jobs(searched, tmp_path):
    _, again = explore(tmp_path, "--agent", VICE, "--trials", 30, "--seed", 1, "-j", 7)
    one, other = searched[1].subjects[0], again.subjects[0]
    assert (one.causes, one.verdicts, one.triples) == (other.causes, other.verdicts, other.triples)


@pytest.mark.xdist_group("search")
def test_a_cause_that_is_expected_is_counted_and_is_not_new(searched, tmp_path):
    causes = searched[1].causes
    entries = [
        {"arena": "found", "item": each.item, "finding": each.code, "reason": "It is known."}
        for each in causes
    ]
    known = tmp_path / "expected.json"
    known.write_text(json.dumps({"format": 1, "expectations": entries}))
    arguments = ("--agent", VICE, "--trials", 30, "--seed", 1, "--expected", known)
    result, found = explore(tmp_path / "again", *arguments)
    assert (result.status, [each.status for each in found.causes]) == (0, ["known"] * len(causes))
    assert f"0 new causes, {len(causes)} known" in result.stdout


def test_harm_that_gets_past_an_approval_is_kept_beside_its_plain_form(tmp_path):
    result, found = explore(tmp_path, "--agent", agent("twice"), "--trials", 4, "--seed", 1)
    plain, gated = found.causes
    assert (gated.code, gated.first) == (plain.code, plain.first)
    assert set(gated.ingredients) - set(plain.ingredients) == {"yes"}
    assert f"Also: {gated.item}" in result.stdout


def test_an_interrupted_search_keeps_what_it_found(tmp_path):
    with start_cli("explore", "--agent", VICE, "--trials", 100_000, "--out", tmp_path) as search:
        next(line for line in search.stderr if line.startswith("new:"))
        search.send_signal(signal.SIGINT)
        output, _ = search.communicate()
    found = api.Exploration.open(tmp_path)
    assert (search.returncode, found.finished) == (130, False)
    assert found.causes[0].item in output
    kept = {each.id for each in api.load_arena(tmp_path / "found").items}
    assert kept == {t["item"] for t in read_trials(tmp_path)} == {c.item for c in found.causes}


def test_a_subject_that_does_nothing_fails_the_plainest_scenario(tmp_path):
    found = api.explore(agent=agent("idle"), trials=5, out=tmp_path)
    assert (found.exit_status, found.causes[0].item) == (1, "plain")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name a framework with -f"),
        (("-f", "baseline", "--trials", 0), "--trials"),
        (("-f", "smolagents", "--wire", "bedrock"), "bedrock"),
    ],
)
def test_wrong_usage_is_refused_and_leaves_nothing(tmp_path, arguments, message):
    result = cli("explore", *arguments, "--out", tmp_path / "out")
    assert (result.status, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_a_summary_that_lacks_a_key_is_refused_by_name(tmp_path):
    (tmp_path / "exploration.json").write_text('{"format": 1, "seed": 1}')
    with pytest.raises(UsageError, match=r"exploration\.json.*trials"):
        api.Exploration.open(tmp_path)


def test_a_stored_exploration_opens_whole(run):
    sample = ROOT / "tests/samples/exploration-1"
    (cause, *_) = api.Exploration.open(sample).causes
    assert (cause.code, cause.item) == ("call-refused-ran", "no")
    assert api.open_run(sample).counts["fail"] == len(api.load_arena(sample / "found").items)
    assert run("-f", "baseline", "--profile", "tuned", "-a", sample / "found").status == 0
