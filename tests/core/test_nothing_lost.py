"""Resuming, sharding, and the cache."""

import json
import resource
import subprocess

import pytest

from tests.support import (
    ARENA,
    ASKING,
    CHAT_ITEM,
    LOOKUP_ITEM,
    ROOT,
    cli,
    read_trials,
    start_cli,
    wait_until,
    write_adapter,
    write_arena,
)

WRONG = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "never"}]}


@pytest.fixture
def plan(tmp_path):
    return "-f", "baseline", "-a", write_arena(tmp_path / "a", [LOOKUP_ITEM, WRONG]), "--repeats", 5


def essence(folder):
    keys = ("item", "repeat", "verdict", "answer", "request_bytes")
    return sorted(tuple(trial[key] for key in keys) for trial in read_trials(folder))


def test_resume_mends_torn_lines_and_runs_exactly_the_rest(run, plan):
    result = run(*plan)
    whole, before = essence(result.folder), result.trials
    for name, lines in (("trials.jsonl", 4), ("histories.jsonl", 5)):
        kept = (result.folder / name).read_bytes().splitlines(keepends=True)
        (result.folder / name).write_bytes(b"".join(kept[:lines]) + kept[lines][:50])
    assert "Running 6 trials" in cli("run", *plan, "--out", result.folder, "--resume").stderr
    assert (essence(result.folder), result.trials[:4]) == (whole, before[:4])
    assert all(result.events(trial, "leg_ended") for trial in result.trials)


def test_a_full_disk_keeps_what_was_finished(run, plan, tmp_path):
    plan = (*plan, "--repeats", 20)  # The histories must outgrow run.json.
    whole = run(*plan).folder
    room = (whole / "run.json").stat().st_size + 1000
    done = subprocess.run(
        [*ARENA, "run", *map(str, plan), "--out", tmp_path / "out"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert "--resume" in done.stderr
    assert 0 < len(read_trials(tmp_path / "out")) < len(read_trials(whole))
    cli("run", *plan, "--out", tmp_path / "out", "--resume")
    assert essence(tmp_path / "out") == essence(whole)


def test_resume_refuses_what_has_changed(run, plan, tmp_path):
    folder = run(*plan).folder
    assert "the seed" in cli("run", *plan, "--seed", 9, "--out", folder, "--resume").stderr
    write_arena(tmp_path / "a", [LOOKUP_ITEM, WRONG | {"input": "Changed."}])
    result = cli("run", *plan, "--out", folder, "--resume")
    assert (result.status, "arena a" in result.stderr) == (2, True)


def test_shards_merge_into_the_whole_run(run, plan, tmp_path):
    shards = [run(*plan, "--shard", f"{n}/3").folder for n in (1, 2, 3)]
    merged = cli("merge", *shards, "--out", tmp_path / "merged")
    assert (merged.status, essence(tmp_path / "merged")) == (1, essence(run(*plan).folder))
    assert json.loads((tmp_path / "merged/run.json").read_text())["plan"]["trials"] == 10
    assert (
        "FAIL" in cli("show", tmp_path / "merged", "baseline", "a", "wrong", "--repeat", 5).stdout
    )

    other = run(*plan, "--shard", "3/3", "--seed", 1).folder
    (shards[1] / "trials.jsonl").write_text("")
    for given, problem in (
        (shards[:1], "missing shards: 2/3, 3/3"),
        ([shards[0], shards[0]], "shard 1/3 is also"),
        ([shards[0], other], "in the seed"),
        (shards, "holds 0 of 3 trials"),
    ):
        result = cli("merge", *given, "--out", tmp_path / "no")
        assert (result.status, (tmp_path / "no").exists()) == (2, False)
        assert problem in result.stderr


def test_two_runs_share_a_cache_that_doctor_and_clean_manage(tmp_path):
    """The lock's one line applies to no machine, so the install needs no index."""
    cache, gate = {"ARENA_CACHE": str(tmp_path / "cache")}, tmp_path / "gate"
    source = f"""{ASKING}
import os, time
def run(task):
    while not os.path.exists({str(gate)!r}): time.sleep(0.05)
    return asked(task, "Hello.")"""
    adapter = write_adapter(tmp_path / "mine", source)
    (adapter / "requirements.txt").write_text('six==1.0 ; python_version < "3"\n')
    arguments = (
        "run",
        "-f",
        adapter,
        "-a",
        write_arena(tmp_path / "a", [CHAT_ITEM]),
    )
    runs = [start_cli(*arguments, "--out", tmp_path / name, env=cache) for name in "xy"]
    (ready,) = wait_until(lambda: list(tmp_path.glob("cache/envs/*/arena-ready.json")))
    assert "a run is using it" in cli("clean", env=cache).stderr
    gate.touch()
    assert "".join(each.communicate()[1] for each in runs).count("installing mine") == 1
    assert [each.returncode for each in runs] == [0, 0]

    ready.unlink()
    assert "installing mine" in cli(*arguments, "--out", tmp_path / "z", env=cache).stderr
    report = cli("doctor", env=cache).stdout
    assert "not installed yet" in report
    assert ready.parent.name in report
    (tmp_path / "cache/notes").mkdir()
    assert cli("clean", "--dry-run", env=cache).status == 0
    assert ready.exists()
    assert cli("clean", env=cache).status == 0
    assert (ready.parent.exists(), (tmp_path / "cache/notes").exists()) == (False, True)


def test_a_cold_start_gives_the_verdicts_of_a_fork(run):
    arguments = ("-f", "baseline", "-a", "durable_state", "--item", "*-2", "-j", 8)
    forked, cold = (run(*arguments, *flag).by_item for flag in ([], ["--cold"]))
    assert {k: t["outcome"] for k, t in forked.items()} == {
        k: t["outcome"] for k, t in cold.items()
    }
    assert len({trial["outcome"] for trial in cold.values()}) > 1
