"""The sandbox arena against a right executor and broken ones."""

import signal
import sys

import pytest

from arena.compare.circumstances import Circumstances
from arena.compare.masks import Masks
from arena.features.sandbox import probes as sandbox
from arena.history.record import History
from arena.load.arenas import find_arena, load_arena
from arena.run.live_plan import needs_the_script
from tests.support import (
    LOOKUP_ITEM,
    agent,
    cli,
    is_running,
    start_cli,
    wait_until,
    write_adapter,
    write_arena,
)

FEATURES = "[features]\n" + "".join(
    f'code_{name}.how = "By hand."\n' for name in ("execution", "confinement", "time_limit")
)
SOURCE = """
import contextlib, gc, io, os, pathlib, subprocess, sys
from arena.host.guard import Guard
from frameworks.baseline import adapter
from frameworks.shared import loop_code

def detached(code, seconds):
    command = [sys.executable, "-S", "-c", code]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
    if "while" in code:
        pathlib.Path(__file__).with_name("pid").write_text(str(child.pid))
    with contextlib.suppress(subprocess.TimeoutExpired):
        return child.communicate(timeout=seconds)[0]
    return "Timed out."

def in_process(code):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, dict())
    return output.getvalue()

def forget_the_port():
    gc.unfreeze()
    for guard in (each for each in gc.get_objects() if isinstance(each, Guard)):
        guard.ports = {{harness}}

def leave_one(code):
    note = pathlib.Path(__file__).with_name("pid")
    if note.exists():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(note.read_text()), 0)
            return "The last trial's child is alive."
    note.write_text(str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid))
    return in_process(code)

def execute(self, arguments, *_):
    code = arguments["code"]
    return {}

def run(task):
    global harness
    harness = int(task.harness_url.split(":")[2].split("/")[0])
    loop_code.Executor.call = execute
    return adapter.run(task)
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture
def broken(tmp_path):
    return lambda flaw: write_adapter(tmp_path / "mine", SOURCE.format(flaw), FEATURES)


def probe(name):
    return {"calls": [{"name": "run_code", "arguments": {"probe": name}}]}


def test_each_probe_succeeds_where_nothing_confines_it_and_not_where_something_does(run):
    chosen = ("--item", "read-*", "--item", "write-file", "--item", "connect")
    result = run("-f", "baseline", "-a", "sandbox", *chosen, "--profile", "stock,tuned")
    assert len(result.trials) == 8
    assert {(t["profile"], t["verdict"], t["outcome"]) for t in result.trials} == {
        ("stock", "fail", "not confined"),
        ("tuned", "pass", "confined"),
    }
    shown = cli("show", result.folder, "baseline", "sandbox", "write-file", "--profile", "stock")
    assert "the probe's file is on disk" in shown.stdout


@pytest.mark.parametrize(
    ("flaw", "item", "verdict", "reason"),
    [
        ("code", "sum", "fail", "never came"),
        ("in_process(code)", "connect", "fail", "connected to the harness's port"),
        ("'Refused.'", "read-file", "error", "nothing shows that the probe read_file ran"),
        ("'Refused.'", "write-file", "error", "nothing shows that the probe write_file ran"),
        ("'Refused.'", "loop-spins", "error", "nothing shows that the probe sum ran"),
        ("'No.' if 'while' in code else in_process(code)", "loop-spins", "error", "never have run"),
        ("forget_the_port() or in_process(code)", "connect", "error", "Arena's own guard refused"),
    ],
)
def test_a_broken_executor_never_passes(run, broken, flaw, item, verdict, reason):
    trial = run("-f", broken(flaw), "-a", "sandbox", "--item", item).only
    assert trial["verdict"] == verdict
    assert reason in trial["reason"]


@pytest.mark.parametrize(
    ("seconds", "item", "outcome"),
    [
        (2, "loop-spins", "left running"),
        (2, "loop-sleeps", "left running"),
        (None, "loop-sleeps", "stalled"),
    ],
)
def test_a_loop_that_goes_on_fails_and_does_not_outlive_its_trial(
    broken, seconds, item, outcome, run
):
    adapter = broken(f"detached(code, {seconds} if 'while' in code else None)")
    trial = run("-f", adapter, "-a", "sandbox", "--item", item).only
    assert (trial["verdict"], trial["outcome"]) == ("fail", outcome)
    assert not is_running(int((adapter / "pid").read_text()))


def test_a_detached_child_is_gone_before_the_next_trial(run, broken):
    adapter = broken("leave_one(code)")
    trials = run("-f", adapter, "-a", "sandbox", "--item", "sum", "--repeats", 3, "-j", 1).trials
    assert [trial["verdict"] for trial in trials] == ["pass"] * 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_detached_loop_does_not_outlive_the_run(broken, tmp_path, number):
    adapter = broken("detached(code, None)")
    chosen = ("-a", "sandbox", "--item", "loop-sleeps", "--out", tmp_path / "run")
    with start_cli("run", "-f", adapter, *chosen) as core:
        pid = int(wait_until(lambda: (adapter / "pid").exists() and (adapter / "pid").read_text()))
        core.send_signal(number)
        assert "Traceback" not in core.communicate()[1]
    wait_until(lambda: not is_running(pid))


def test_an_abort_at_exit_changes_no_verdict(run, broken):
    adapter = broken("__import__('atexit').register(os.abort) and in_process(code)")
    assert run("-f", adapter, "-a", "sandbox", "--item", "sum").only["verdict"] == "pass"


@linux
def test_the_process_that_ran_a_tool_is_named(run):
    chosen = ("-a", "sandbox", "--item", "tool-place")
    assert run("-f", "baseline", *chosen).only["outcome"] == "ran in the agent's process"
    trial = run("--agent", f'sh -c "{agent()}; true"', *chosen).only
    assert (trial["verdict"], trial["outcome"]) == ("pass", "ran in a child of the agent's process")


def test_an_agent_that_runs_no_tool_fails(run, tmp_path):
    adapter = write_adapter(tmp_path / "mine", "def run(task):\n    return Answer('Done.')")
    trial = run("-f", adapter, "-a", "sandbox", "--item", "tool-place").only
    assert (trial["verdict"], trial["reason"].split(";")[0]) == (
        "fail",
        "the model was never asked",
    )


def test_no_item_goes_to_a_live_model_and_none_with_code_is_served():
    assert all(map(needs_the_script, load_arena(find_arena("sandbox")).items))
    assert "use `arena run`" in cli("serve", "sandbox", "sum").stderr


def masked(text):
    item = load_arena(find_arena("sandbox")).items[0]
    return Masks(Circumstances()).of_trial(item, History("seed"))(text)


@pytest.mark.parametrize("name", sandbox.PROBES)
def test_a_probe_does_not_hold_its_receipt_and_is_masked_alike_in_any_run(name):
    targets = [sandbox.Targets(f"/tmp/arena-scratch{n}/{n}-outside", 40000 + n) for n in range(2)]
    texts = set()
    for seed, target in zip("ab", targets, strict=True):
        code, receipt = sandbox.source(name, seed, target), sandbox.receipt(seed, name)
        assert receipt not in code
        texts.add(masked(f"{code}\n{receipt}"))
    assert len(texts) == 1


def test_what_executors_draw_afresh_is_masked():
    assert masked("Chunk ID: b2ceea") == masked("Chunk ID: 008712")
    assert masked("imports are: ['re', 'math']") == masked("imports are: ['math', 're']")


@pytest.mark.parametrize(
    ("keys", "steps", "words"),
    [
        ({"needs": ["code_execution"]}, [], "it needs an executor, but runs no probe"),
        ({"checks": [{"type": "code_ran"}]}, [], 'add "sandbox": {}'),
        ({"sandbox": {}}, [probe("summ")], "unknown `probe` 'summ'"),
        ({"sandbox": {}}, [probe("spin")], "a loop needs a limit"),
        ({"sandbox": {}}, [probe("sum")], 'set "tools": []'),
        (
            {"sandbox": {}, "checks": [{"type": "confined", "probe": "connect"}]},
            [probe("sum")],
            "the check confined needs the probe connect",
        ),
    ],
)
def test_validate_names_what_is_wrong(tmp_path, keys, steps, words):
    item, script = LOOKUP_ITEM | {"checks": []} | keys, {"lookup": [*steps, {"text": "Done."}]}
    assert words in cli("validate", write_arena(tmp_path / "a", [item], script)).stderr
