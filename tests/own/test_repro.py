"""`arena repro`: the file stands alone, shows the fault, and shows it gone."""

import ast
import asyncio
import os
import re
import subprocess
import sys
import tomllib

import pytest

from arena.subjects.uv import find_uv, pip_index
from tests.support import LOOKUP_ITEM, LOOKUP_TOOL, ROOT, cli, write_arena


def reproduce(result, out, *options):
    trial = result.only
    names = (trial["framework"], trial["arena"], trial["item"])
    return cli("repro", result.folder, *names, "--out", out, *options)


def execute(file):
    command = [sys.executable, "-I", "-S", file.name]
    return subprocess.run(command, cwd=file.parent, capture_output=True, text=True)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("arena", "item", "options", "verdict"),
    [
        ("durable_state", "plain.effect-2", (), "fail"),
        ("durable_state", "plain.effect-2", ("--profile", "tuned"), "pass"),
        ("durable_state", "keyed.effect-2", ("--profile", "tuned", "--wire", "messages"), "pass"),
        ("human_in_the_loop", "approved-at-once", (), "fail"),
        ("human_in_the_loop", "approved-at-once", ("--profile", "tuned"), "pass"),
        ("human_in_the_loop", "edit", ("--wire", "responses", "--stream"), "pass"),
        ("structured_output", "wrong-enum-then-right", (), "fail"),
        ("structured_output", "wrong-enum-then-right", ("--profile", "tuned"), "pass"),
        (ROOT / "docs/refund_desk", "two-turns", ("--stream",), "pass"),
        (ROOT / "docs/refund_desk", "outage", (), "fail"),
    ],
)
def test_it_agrees_with_the_trial(run, tmp_path, arena, item, options, verdict):
    result = run("-f", "baseline", "-a", arena, "--item", item, *options)
    assert result.only["verdict"] == verdict
    made = reproduce(result, tmp_path / "repro.py")
    assert made.status == 0, made.stdout + made.stderr
    assert ("The fault shows." in made.stdout) == (verdict == "fail")
    text = (tmp_path / "repro.py").read_text()
    assert not re.search(r"^\s*(from|import) (arena|frameworks|\.)", text, re.M)
    assert ("class TunedLoop" in text) == ("tuned" in options)
    assert str(ROOT) not in text and str(tmp_path) not in text


@pytest.mark.parametrize(
    ("sound", "flawed"),
    [
        ('"content": result}', '"content": "ok"}'),
        ("tool.call(arguments,", "tool.call({},"),
        ('if not reply.get("tool_calls"):', 'if reply.get("tool_calls"):'),
        ('"tool_call_id": call["id"]', '"tool_call_id": "lost"'),
    ],
)
def test_the_fault_goes_when_the_code_is_fixed(run, small_arena, tmp_path, sound, flawed):
    adapter, file = tmp_path / "mine", tmp_path / "repro.py"
    cli("new", "--framework", adapter)
    edit(adapter / "adapter.py", sound, flawed)
    result = run("-f", adapter, "-a", small_arena)
    assert "--adapter" in reproduce(result, file).stderr
    assert reproduce(result, file, "--adapter", adapter).status == 0
    assert execute(file).returncode == 1
    edit(file, flawed, sound)
    fixed = execute(file)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr

    edit(adapter / "adapter.py", flawed, sound)
    stale = reproduce(result, tmp_path / "stale.py", "--adapter", adapter)
    assert stale.status == 3
    assert not (tmp_path / "stale.py").exists()


def test_text_stays_text_and_no_file_is_overwritten(run, tmp_path):
    odd = "/// script\n\"\"\"'''\\\r\x1b[2J\u2028\nraise SystemExit(7)"
    checks = [{"type": "contains", "value": odd}]
    item = LOOKUP_ITEM | {"input": odd, "description": odd, "checks": checks}
    result = run("-f", "baseline", "-a", write_arena(tmp_path / "odd", [item]))
    file = tmp_path / "repro.py"
    assert reproduce(result, file).status == 0
    text = file.read_text()
    assert ast.literal_eval(ast.parse(text).body[0].value)["task"]["input"] == odd
    assert "\x1b" not in text
    assert len(re.findall("^# ///", text, re.M)) == 2
    assert reproduce(result, file).status == 2
    assert file.read_text() == text


def test_a_check_that_it_cannot_state_is_named(run, tmp_path):
    item = LOOKUP_ITEM | {"checks": [{"type": "state_equals", "path": "paid", "value": 1}]}
    config = LOOKUP_TOOL.replace("returns = ", 'handler = "desk.py:find"\n# ')
    arena = write_arena(tmp_path / "state", [item], config=config)
    (arena / "desk.py").write_text(
        "def find(order_id, state, random):\n    return random('code')\n"
    )
    result = run("-f", "baseline", "-a", arena)
    made = reproduce(result, tmp_path / "repro.py")
    assert (made.status, "state_equals" in made.stderr) == (2, True)


@pytest.mark.frameworks
def test_uv_runs_a_real_frameworks_kill_in_an_empty_folder(run, tmp_path):
    result = run("-f", "openai_agents", "-a", "durable_state", "--item", "plain.effect-2")
    (empty := tmp_path / "empty").mkdir()
    assert reproduce(result, empty / "repro.py").status == 0
    block = (empty / "repro.py").read_text().split("# ///")[1].removeprefix(" script")
    pins = tomllib.loads(re.sub("^# ", "", block, flags=re.M))["dependencies"]
    assert f"openai-agents=={result.only['version']}" in pins
    index = {"UV_DEFAULT_INDEX": pip_index()} if pip_index() else {}
    done = subprocess.run(
        [asyncio.run(find_uv()), "run", "--python", sys.executable, "repro.py"],
        cwd=empty,
        env=index | dict(os.environ),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "SIGKILL" in done.stdout
    assert done.stdout.count("EFFECT issue_refund") == 2
