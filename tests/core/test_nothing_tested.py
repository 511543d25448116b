"""A run that tested nothing, or only a part, never passes for one that tested everything."""

import json
import re
import subprocess
import sys

import pytest

from tests.support import LOOKUP_ITEM, ROOT, agent, cli, write_arena

UNSUPPORTED = ("-a", "mcp", "--agent", "false")


@pytest.fixture
def desk(tmp_path):
    items = [LOOKUP_ITEM | {"id": name, "tags": [name]} for name in ("one", "two")]
    return write_arena(tmp_path / "desk", [items[0] | {"wire": "chat"}, items[1]])


def tally(result):
    flat = " ".join(result.stdout.split())
    planned, counts = re.search(r"\d+ of (\d+) trials: (.*? not run)\.", flat).groups()
    counts = {name: int(n) for n, name in re.findall(r"(?:^|, )(\d+) ([a-z ]+)", counts)}
    assert sum(counts.values()) == int(planned)
    return {name: count for name, count in counts.items() if count}


def test_nothing_judged_is_status_4_in_run_merge_and_rescore(run, tmp_path):
    shards = [run(*UNSUPPORTED, "--shard", f"{n}/2") for n in (1, 2)]
    merged = cli("merge", *(each.folder for each in shards), "--out", tmp_path / "whole")
    again = cli("rescore", tmp_path / "whole", "--out", tmp_path / "again")
    assert [each.status for each in (*shards, merged, again)] == [4] * 4
    assert list(tally(merged)) == ["unsupported"]
    assert "no trial was judged" in cli("snapshot", tmp_path / "whole").stderr


def test_an_empty_shard_is_green_only_if_the_plan_is_not_empty(run, desk):
    options = ("-f", "baseline", "-a", desk, "--shard", "3/3")
    assert run(*options).status == 0
    assert run(*options, "--item", "one", "--tag", "two").status == 2


def test_a_surprising_pass_is_counted_once(run, desk, tmp_path):
    known = {"format": 1, "expectations": [{"arena": "desk", "item": "one", "reason": "r"}]}
    (file := tmp_path / "known.json").write_text(json.dumps(known))
    result = run("--agent", agent(), "-a", desk, "--expected", file, "--strict")
    assert tally(result) == {"passed": 1, "not as expected": 1}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--tag oen --shard 1/2", "did you mean 'one'"),
        ("--tag two,oen", "did you mean 'one'"),
        ("--tag one,two --item one", "--tag two"),
        ("--item one,t* --tag one", "--item t*"),
        ("-a mcp --item one", "--arena mcp"),
        ("--item one --wire chat,messages", "--wire messages"),
    ],
)
def test_a_choice_that_adds_no_trial_is_refused(run, desk, options, named):
    result = run("-f", "baseline", "-a", desk, *options.split())
    assert result.status == 2 and named in result.stderr
    assert not result.folder.exists()


def test_an_unfinished_run_is_refused(run, desk, tmp_path):
    folder = run("-f", "baseline", "-a", desk).folder
    trials = folder / "trials.jsonl"
    trials.write_text(trials.read_text().splitlines(keepends=True)[0])
    refresh = ("refresh", "baseline", "--keep-lock")
    for words in (("rescore",), ("snapshot",), ("chart",), ("merge",), (*refresh, "--from")):
        result = cli(*words, folder, "--out", tmp_path / "out")
        assert result.status == 2 and "1 of 2" in result.stderr and "--resume" in result.stderr
        assert not (tmp_path / "out").exists()
    command = [sys.executable, "-m", "docs.generate", folder]
    assert "--resume" in subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr


def test_a_shard_does_not_pass_for_the_whole(run, desk, tmp_path):
    shard = run("-f", "baseline", "-a", desk, "--shard", "1/2").folder
    assert cli("rescore", shard, "--out", tmp_path / "again").status == 0
    for command in ("snapshot", "chart"):
        assert "arena merge" in cli(command, shard).stderr
    cli("report", shard)
    assert "only shard 1/2" in (shard / "report/data/index.js").read_text()
