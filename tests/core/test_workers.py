"""A bad worker costs one trial, and nothing outlives the core."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from arena.host import processes
from arena.host.guard import Guard
from arena.subjects.child import Child
from tests.support import (
    ASKING,
    CHAT_ITEM,
    LOOKUP_ITEM,
    cli,
    descendants,
    is_running,
    read_trials,
    start_cli,
    wait_until,
    write_adapter,
    write_arena,
)

OBEDIENT = (
    ASKING
    + """
import os, signal, socket, subprocess, sys, time
def run(task):
    exec(task.input, globals(), scope := {"task": task})
    return asked(task, str(scope.get("answer", "ok")))
"""
)
DAEMON = (
    "p = subprocess.run(['sh', '-c', 'sleep 600 >/dev/null 2>&1 & echo $!'],"
    " start_new_session=True, capture_output=True, text=True); open({path!r}, 'w').write(p.stdout)"
)


def obey(tmp_path, *programs, **limits):
    """Arguments that run each program in a worker, in turn."""
    items = [
        CHAT_ITEM | {"id": str(number), "input": program, "limits": {"seconds": 60} | limits}
        for number, program in enumerate(programs)
    ]
    adapter, arena = write_adapter(tmp_path / "obedient", OBEDIENT), tmp_path / "programs"
    return "-f", adapter, "-a", write_arena(arena, items), "-j", 1


def test_a_worker_lives_across_trials_and_may_print(run, tmp_path):
    result = run(*obey(tmp_path, *["print('{\"error\": 1}'); answer = os.getpid()"] * 3))
    assert len({trial["answer"] for trial in result.trials}) == 1
    assert [trial["warm"] for trial in result.trials] == [False, True, True]


@pytest.mark.parametrize(
    ("program", "outcome", "reason", "seconds"),
    [
        ("os._exit(7)", "crashed", "status 7", 60),
        ("sys.exit(0)", "crashed", "status 0", 60),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed", "SIGSEGV", 60),
        ("while True: os.write(1, b'x' * 65536)", "crashed", "printed more than", 60),
        ("signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)", "stalled", "0.5 s", 0.5),
        ("os.fork(); os.fork(); time.sleep(600)", "stalled", "0.5 s", 0.5),
    ],
)
def test_a_bad_worker_costs_one_trial(run, tmp_path, program, outcome, reason, seconds):
    bad, good = run(*obey(tmp_path, program, "pass", seconds=seconds)).trials
    assert (bad["verdict"], bad["outcome"], good["verdict"]) == ("fail", outcome, "pass")
    assert reason in bad["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_a_worker_that_eats_memory_costs_one_trial(run, tmp_path):
    program = "hoard = b'x' * 300 * 2**20; time.sleep(600)"
    bad, good = run(*obey(tmp_path, program, "pass", memory_mib=200)).trials
    assert (bad["verdict"], good["verdict"]) == ("fail", "pass")
    assert "more than 200 MiB" in bad["reason"]


def test_a_line_written_before_anyone_listens_is_kept():
    async def scenario():
        child, heard = Child(None), []
        os.write(child.far_ends[1], b"early\n")
        for descriptor in child.far_ends:
            os.close(descriptor)
        child.ended(0)
        child.listen(heard.append)
        return heard

    assert asyncio.run(scenario()) == [b"early"]


@pytest.mark.skipif(sys.platform != "linux", reason="threads are read from /proc")
def test_every_thread_has_stopped_once_a_tree_is_frozen():
    source = """import threading
def spin():
    while True: pass
for _ in range(4): threading.Thread(target=spin).start()
print(flush=True)"""
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        processes.freeze_tree(process.pid)
        stats = [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/stat")]
        process.kill()
    assert [stat.rpartition(")")[2].split()[0] for stat in stats] == ["T"] * 5


def test_a_module_may_import_a_build_that_its_run_does_not_take(run, tmp_path):
    source = "def build(task): return 'built'\ndef run(task): return Answer(build(task))"
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"checks": []}])
    assert (
        run("-f", write_adapter(tmp_path / "mine", source), "-a", arena).only["answer"] == "built"
    )


@pytest.mark.parametrize("ending", ["pass", "os._exit(1)", "time.sleep(600)"])
def test_a_daemon_does_not_outlive_the_run(run, tmp_path, ending):
    run(*obey(tmp_path, DAEMON.format(path=str(tmp_path / "pid")) + f"; {ending}", seconds=2))
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_a_worker_inherits_nothing(run, tmp_path):
    secrets = {"OPENAI_API_KEY": "sk-marker", "MY_SECRET": "marker", "HTTP_PROXY": "http://marker"}
    answer = run(*obey(tmp_path, "answer = dict(os.environ), os.getcwd()"), env=secrets).only[
        "answer"
    ]
    assert "marker" not in answer
    assert "'DO_NOT_TRACK': '1'" in answer
    assert str(tmp_path) not in answer


def test_the_guard_refuses_other_ports_and_is_not_held_against_the_framework(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        result = run(*obey(tmp_path, f"socket.create_connection(('127.0.0.1', {port}))"))
        ours.setblocking(False)
        with pytest.raises(BlockingIOError):
            ours.accept()
    assert result.only["verdict"] == "error"
    assert [event["address"] for event in result.events(result.only, "blocked")] == [
        f"127.0.0.1:{port}"
    ]


def test_the_guard_refuses_a_name_before_any_look_up():
    guard, refused = Guard(), []
    guard.report = refused.append
    guard.audit("socket.getaddrinfo", (b"localhost", 80))
    with pytest.raises(PermissionError):
        guard.audit("socket.getaddrinfo", ("telemetry.invalid", 443))
    assert refused == ["telemetry.invalid"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_package", "No module named 'no_such_package'"),
        ("import os; os._exit(1)", "could not be imported"),
        ("def run(task): return task.no_such_field", "AttributeError"),
        ("def run(task): return 'text'", "must return an Answer"),
    ],
)
def test_a_broken_adapter_is_an_error_and_the_others_run(
    run, tmp_path, small_arena, source, reason
):
    result = run(
        "-f", write_adapter(tmp_path / "broken", source), "-f", "baseline", "-a", small_arena
    )
    trials = {trial["framework"]: trial for trial in result.trials}
    assert (result.status, trials["broken"]["verdict"], trials["baseline"]["verdict"]) == (
        3,
        "error",
        "pass",
    )
    assert reason in trials["broken"]["reason"]


def test_a_failed_install_is_an_error_every_time(run, tmp_path, small_arena):
    adapter = write_adapter(tmp_path / "broken", OBEDIENT)
    (adapter / "requirements.txt").write_text("not a requirement ===\n")
    for _ in range(2):
        trial = run(
            "-f", adapter, "-a", small_arena, env={"ARENA_CACHE": str(tmp_path / "cache")}
        ).only
        assert trial["verdict"] == "error"
        assert "could not be installed" in trial["reason"]


def test_a_thread_started_on_import_is_alive_in_the_worker(run, tmp_path):
    source = """
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
pool.submit(int).result()
def run(task): return Answer(pool.submit(str, "ok").result(timeout=20))
"""
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"checks": []}])
    assert (
        run("-f", write_adapter(tmp_path / "threaded", source), "-a", arena).only["answer"] == "ok"
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_finished_trials_and_leaves_no_process(tmp_path, number):
    pid_file, gate, out = tmp_path / "pid", tmp_path / "gate", tmp_path / "out"
    waits = (
        DAEMON.format(path=str(pid_file))
        + f"\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)"
    )
    arguments = ("run", *obey(tmp_path, "pass", "pass", waits, "pass"), "--out", out)
    core = start_cli(*arguments)
    wait_until(lambda: pid_file.exists() and pid_file.read_text())
    family = descendants(core.pid)
    assert int(pid_file.read_text()) in family
    core.send_signal(number)
    _, errors = core.communicate()
    assert core.returncode == (-number if number == signal.SIGKILL else 130)
    assert "Traceback" not in errors
    wait_until(lambda: not any(map(is_running, family)))
    before = read_trials(out)
    assert [trial["item"] for trial in before] == ["0", "1"]
    gate.touch()
    assert cli(*arguments, "--resume").status == 0
    assert read_trials(out)[:2] == before
    assert [trial["item"] for trial in read_trials(out)] == ["0", "1", "2", "3"]
