"""`arena.api`, as a program that imports it sees it."""

import asyncio
import inspect
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arena.api import UsageError, load_arena, open_run, run
from arena.cli import Parser
from arena.cli.run_options import add_run_options
from tests.support import (
    LOOKUP_ITEM,
    ROOT,
    cli,
    descendants,
    environment,
    is_running,
    wait_until,
    write_adapter,
    write_arena,
)

WRONG = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "absent"}]}


def surroundings():
    return dict(os.environ), [signal.getsignal(number) for number in signal.valid_signals()]


def test_results_are_objects_and_agree_with_the_command(tmp_path, capfd):
    arena, before = write_arena(tmp_path / "two", [LOOKUP_ITEM, WRONG]), surroundings()
    result = run(arenas=[arena], frameworks="baseline", out=tmp_path / "run", jobs=1)
    assert (capfd.readouterr(), surroundings()) == (("", ""), before)
    assert result.counts == {"pass": 1, "fail": 1, "unsupported": 0, "error": 0}
    assert result.exit_status == 1
    passed, failed = result.trials
    assert (passed.item, passed.model_calls, passed.unexpected) == ("lookup", 2, None)
    assert (failed.unexpected, [each.harm for each in failed.findings]) == ("failed", ["answer"])
    assert failed.history().events
    assert failed.timeline() in cli("show", result.folder, "baseline", "two", "wrong").stdout
    assert open_run(str(result.folder)).trials == result.trials
    assert (result.folder / "scorecard.md").exists()


def test_every_flag_is_a_keyword():
    parser = Parser("run", [])
    add_run_options(parser)
    flags = {action.dest for action in parser._actions} - {"help"}
    assert flags == inspect.signature(run).parameters.keys() - {"progress"}


@pytest.mark.parametrize("where", ["thread", "loop"])
def test_it_runs_in_a_thread_and_under_a_loop(where, small_arena, tmp_path):
    lines, arena = [], load_arena(small_arena)

    def go():
        return run(
            arenas=[arena], frameworks=["baseline"], out=tmp_path / "r", progress=lines.append
        )

    async def in_loop():
        return go()

    with ThreadPoolExecutor() as pool:
        result = pool.submit(go).result() if where == "thread" else asyncio.run(in_loop())
    assert result.exit_status == 0
    assert "[1/1] baseline 0.1.0, 1 of 1: 1 passed" in lines


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frameworks": "basline"}, "did you mean 'baseline'"),
        ({"arenas": [Path("rag")]}, "no arena or folder named './rag'"),
        ({"repeats": 0}, "--repeats: 0 is not a whole number above 0"),
        ({"repeats": None}, "not a whole number"),
        ({"jobs": 1.5}, "not a whole number"),
        ({"time_scale": float("nan")}, "not a number above 0"),
        ({"shard": (3, 2)}, "from 1 to N"),
        ({"mode": "real"}, "choose from live, mock"),
        ({"model": "m"}, "--model: only for a real model"),
        ({"agent": ["python", "x.py"]}, "agent: takes str, not list"),
        ({"agent": "true", "env": {"KEY": "value"}}, "env: takes str, not dict"),
        ({"stream": "no"}, "stream: takes bool, not str"),
        ({"progress": True}, "progress: takes a function"),
        ({"mode": "live", "dry_run": True}, "call `estimate`"),
    ],
)
def test_bad_input_raises_and_writes_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        run(**{"frameworks": ["baseline"], "arenas": ["rag"]} | options)
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_an_earlier_release_stored_opens(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    stored = open_run("tests/samples/release-0bd790b/run")
    monkeypatch.chdir(tmp_path)
    assert sum(stored.counts.values()) == len(stored.trials) > 0
    assert all(trial.timeline() for trial in stored.trials)


PROGRAM = """
import asyncio, sys
from arena.api import run

def go():
    try:
        run(arenas=sys.argv[1], frameworks=sys.argv[2], out=sys.argv[3])
    except KeyboardInterrupt:
        print("interrupted", flush=True)
        input()

async def in_loop():
    go()

asyncio.new_event_loop().run_until_complete(in_loop()) if sys.argv[4] == "loop" else go()
"""


@pytest.mark.parametrize("where", ["main", "loop"])
def test_ctrl_c_stops_all_that_it_started(where, small_arena, tmp_path):
    mark = tmp_path / "began"
    source = f"import time\ndef run(task):\n    open({str(mark)!r}, 'w')\n    time.sleep(600)\n"
    words = [small_arena, write_adapter(tmp_path / "slow", source), tmp_path / "run", where]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", heed + PROGRAM, *words]
    with subprocess.Popen(command, env=environment(), **pipes) as program:
        wait_until(mark.exists)
        started = descendants(program.pid)
        program.send_signal(signal.SIGINT)
        assert program.stdout.readline() == "interrupted\n"
        assert started and not any(map(is_running, started))
        program.communicate("\n")
    assert open_run(tmp_path / "run").exit_status == 3
