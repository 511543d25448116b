import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from arena import paths
from arena.errors import UsageError
from arena.host import processes
from arena.subjects.frameworks import load_framework

KILL = {"kills": [{"at": "request", "step": 1}]}
ENDINGS = {"normal": 0, "ctrl_c": 130, "sigkill": -signal.SIGKILL}


class Bench:
    def __init__(self, folder):
        self.folder, self.framework = folder, folder / "stand_in"
        self.variables = {"ARENA_CACHE": str(folder / "cache"), "USERS_OWN": "mine"}
        self.cores = []
        shutil.copytree(Path(__file__).with_name("stand_in"), self.framework)

    def edit(self, name, old, new):
        text = (self.framework / name).read_text()
        assert old in text
        (self.framework / name).write_text(text.replace(old, new))

    def start(self, *items):
        arena = self.folder / "arena"
        arena.mkdir()
        (arena / "arena.toml").write_text('format = 1\ndescription = "d"\nsystem_prompt = "s"\n')
        plain = {"input": "hello", "checks": [{"type": "json_valid"}]}
        items = [plain | item | {"id": f"item{n}"} for n, item in enumerate(items)]
        (arena / "dataset.jsonl").write_text("\n".join(map(json.dumps, items)))
        scripts = {item["id"]: [{"text": "{}"}] for item in items}
        (arena / "mock_script.json").write_text(json.dumps(scripts))
        options = ["-f", self.framework, "-a", arena, "-j", "1", "--out", self.folder / "run"]
        command = [sys.executable, "-m", "arena", "run", *options]
        variables = os.environ | self.variables
        self.cores.append(subprocess.Popen(command, cwd=paths.PACKAGE.parent, env=variables))
        return self.cores[-1]

    def run(self, *items):
        self.start(*items).wait(120)
        lines = (self.folder / "run" / "trials.jsonl").read_text().splitlines()
        return sorted(map(json.loads, lines), key=lambda trial: trial["item"])

    def legs(self, *items):
        trials = self.run(*items)
        assert [trial["verdict"] for trial in trials] == ["pass"] * len(items), trials
        return [json.loads(trial["answer"]) for trial in trials]

    def started(self):
        return list(map(json.loads, (self.framework / "started.jsonl").read_text().splitlines()))

    def hang(self, item):
        core = self.start({"input": "hang"} | item)
        until(lambda: (self.framework / "hanging").exists() or core.poll() is not None, 600)
        assert core.poll() is None
        return core

    def end(self, core, ending):
        """Ends a run whose worker hangs, and returns the processes that it had."""
        everyone = processes.tree(core.pid)
        if ending == "normal":
            (self.framework / "released").touch()
        else:
            core.send_signal(signal.SIGINT if ending == "ctrl_c" else signal.SIGKILL)
        assert core.wait(60) == ENDINGS[ending]
        return everyone


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    for core in bench.cores:
        core.kill()
        core.wait()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def living(pids):
    command = ["ps", "-o", "pid=,stat=", "-p", ",".join(map(str, pids))]
    rows = map(
        str.split, subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    )
    return [int(pid) for pid, state in rows if not state.startswith("Z")]


def test_trials_share_one_instance_of_each_service(bench):
    (first,), (second,) = bench.legs({}, {})
    assert first["pid"] == second["pid"] != first["store"]["pid"]
    assert len(bench.started()) == 2
    assert first["probes"] >= 2, "the first probe got a 503, so it was asked again"
    assert first["MODEL"] is None


def test_placeholders_are_filled_and_only_the_installer_has_the_users_environment(bench):
    ((front,),) = bench.legs({})
    store = front["store"]
    assert store["INSTALLED"] == f"{bench.folder}/cache/services/stand_in-store mine"
    assert len(store["SECRET"]) == 32
    assert front["url"].endswith(f"/{store['SECRET']}")
    assert (store["USERS_OWN"], front["USERS_OWN"]) == (None, None)


def test_a_kill_hits_the_trials_own_instance_and_no_other(bench):
    (before,), (killed, restarted), (after,) = bench.legs({}, KILL, {})
    assert before["pid"] == after["pid"]
    assert len({before["pid"], killed["pid"], restarted["pid"]}) == 3
    assert before["store"]["pid"] == killed["store"]["pid"] == restarted["store"]["pid"]
    assert (killed["starts"], restarted["starts"]) == (1, 2), "its folder survives"
    if processes.CAN_FORK_AFTER_IMPORT:
        assert before["importer"] == restarted["importer"] != restarted["pid"]


def test_a_killed_instance_and_its_children_are_gone_before_the_next_leg(bench):
    bench.edit("adapter.py", 'task.input == "hang"', "task.resume")
    bench.hang(KILL)
    _store, _shared, killed, restarted = bench.started()
    until(lambda: not living(killed["pids"][1:]))
    assert len(living(restarted["pids"][1:])) == 2


def test_on_a_wire_that_needs_it_an_instance_is_told_the_trials_model(bench):
    (shared,), (own,) = bench.legs({}, {"wire": "messages"})
    assert own["pid"] != shared["pid"]
    assert own["MODEL"] == own["model"]


def test_a_trial_that_stalls_on_a_shared_server_is_played_again_on_its_own(bench):
    bench.edit(
        "adapter.py", "    notes = ", '    time.sleep(0 if facts["MODEL"] else 60)\n    notes = '
    )
    ((own,),) = bench.legs({"limits": {"seconds": 2}})
    store, shared, _own = bench.started()
    assert own["pid"] not in shared["pids"]
    assert own["store"]["pid"] in store["pids"]


def test_a_stall_on_a_server_of_its_own_counts(bench):
    (trial,) = bench.run({"input": "hang", "limits": {"seconds": 1}})
    assert (trial["verdict"], trial["outcome"], len(bench.started())) == ("fail", "stalled", 3)


def test_a_service_that_dies_unasked_is_an_error_not_a_failure(bench):
    before, during, after = bench.run({}, {"input": "die"}, {})
    assert [trial["verdict"] for trial in (before, during, after)] == ["pass", "error", "error"]
    assert "the service front ended (status 1)" in during["reason"]
    assert "out of disk" in during["reason"]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("install.py", 'print("some progress")', 'sys.exit("get a database")', "get a database"),
        ("service.py", "import json", "import absent", "No module named 'absent'"),
        ("service.py", "server = HTTP", 'sys.exit("no licence")  #', "no licence"),
        (
            "framework.toml",
            '"listening"',
            '"never"\nready_seconds = 0.2',
            "the service store was not ready after 0.2 s",
        ),
    ],
)
def test_every_trial_is_told_why_a_service_did_not_start(bench, file, old, new, cause):
    bench.edit(file, old, new)
    trials = bench.run({}, {})
    assert [(trial["verdict"], cause in trial["reason"]) for trial in trials] == [
        ("error", True)
    ] * 2


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_left(bench, ending):
    core = bench.hang(KILL)
    started = bench.started()
    pids = {pid for each in started for pid in each["pids"]}
    assert len(started) == 3
    assert set(living(pids)) == pids
    everyone = bench.end(core, ending)
    until(lambda: not living([*pids, *everyone]))
    assert not any(Path(each["folder"]).parent.exists() for each in started)


@pytest.mark.frameworks
@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_left_of_lettas_database(bench, ending):
    letta = paths.FRAMEWORKS / "letta"
    for name in ("postgres.py", "find_postgres.py"):
        shutil.copy(letta / name, bench.framework)
    table = (letta / "framework.toml").read_text().split("[[services]]")[1]
    manifest = f'format = 1\ntitle = "PostgreSQL"\n[[services]]{table}'
    (bench.framework / "framework.toml").write_text(manifest)
    bench.edit("adapter.py", "legs = visit(task)", "legs = []")
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o711)
        bench.variables = {"TMPDIR": scratch}
        core = bench.hang({})
        (status,) = (file.read_text() for file in Path(scratch).glob("*/*/data/postmaster.pid"))
        postmaster, segment = int(status.split()[0]), status.splitlines()[6].split()[1]
        assert segment in segments()
        everyone = bench.end(core, ending)
        assert postmaster in everyone
        until(lambda: not living(everyone))
        assert segment not in segments()
        assert not list(Path(scratch).glob("*/*/data"))


def segments():
    listed = subprocess.run(["ipcs", "-m"], capture_output=True, text=True, check=True).stdout
    return [row.split()[1] for row in listed.splitlines() if len(row.split()) > 1]


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ('name = "front"', 'name = "store"', "services[1].name: 'store' is taken"),
        ('name = "front"', 'name = "../front"', "services[1].name: use lower-case"),
        ('"install.py"', '"absent.py"', "services[0].installer: 'absent.py' is not a file"),
        ('"/ready"', '"ready"', "services[1].ready_path: start it with a slash"),
        ("{{url.store}}", "{{url.front}}", "services[1].env.STORE: 'url.front' is no placeholder"),
        ("{{url.store}}", "{{port}}", "services[1].env.STORE: 'port' is no placeholder"),
        ("killed = true", "kiled = true", "did you mean 'killed'?"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(bench, old, new, place):
    bench.edit("framework.toml", old, new)
    with pytest.raises(UsageError) as refused:
        load_framework(bench.framework)
    assert place in str(refused.value)
    assert "framework.toml" in str(refused.value)
