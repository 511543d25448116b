"""`arena repro`: the file stands alone, shows the fault, and shows it gone."""

import ast
import asyncio
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from arena.subjects.uv import find_uv, pip_index
from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, LOOKUP_TOOL, ROOT, cli, write_arena

ECHO_TOOL = re.sub("returns = .*", 'returns = "found {{args.order_id}}"', LOOKUP_TOOL)
RUN = "def run(task: Task) -> Answer | Paused:"
RESULTS_BY_ID = """Json = dict[str, Any]
KEPT = []


def by_id(messages):
    latest = {each["tool_call_id"]: each for each in messages if each["role"] == "tool"}
    return [latest.get(each.get("tool_call_id"), each) for each in messages]
"""


def own_adapter(tmp_path):
    return shutil.copytree(ROOT / "arena/templates/framework", tmp_path / "mine")


def flawed_baseline(tmp_path, line):
    adapter = shutil.copytree(ROOT / "frameworks/baseline", tmp_path / "mine")
    imports = "from dataclasses import replace\nfrom frameworks.shared.loop import Loop\n"
    edit(adapter / "adapter.py", RUN, f"{imports}{RUN}\n    {line}")
    return adapter


def reproduce(result, out, *options, **keys):
    trial = result.only
    names = (trial["framework"], trial["arena"], trial["item"])
    return cli("repro", result.folder, *names, "--out", out, *options, **keys)


def execute(file):
    command = [sys.executable, "-I", "-S", file.name]
    return subprocess.run(command, cwd=file.parent, capture_output=True, text=True)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("arena", "item", "options", "verdict"),
    [
        ("durable_state", "plain.effect-2", ("--wire", "gemini"), "fail"),
        ("durable_state", "keyed.effect-2", ("--profile", "tuned", "--wire", "messages"), "pass"),
        ("human_in_the_loop", "approved-at-once", (), "fail"),
        ("human_in_the_loop", "edit", ("--wire", "responses", "--stream"), "pass"),
        ("structured_output", "wrong-enum-then-right", ("--wire", "bedrock", "--stream"), "fail"),
        (ROOT / "docs/refund_desk", "two-turns", ("--stream",), "pass"),
        (ROOT / "docs/refund_desk", "outage", (), "fail"),
        ("combinations", "mcp.yes", (), "pass"),
        ("combinations", "delegate.kill", (), "fail"),
        ("deploy", "paused.tool-renamed", (), "pass"),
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
    assert ("class SavingIntent" in text) == ("tuned" in options)
    assert ("def aws_frames" in text) == ("bedrock" in options)
    assert ('request.get("contents")' in text) == ("gemini" in options)
    assert ("def serve_mcp" in text) == ("class McpTool" in text) == (item == "mcp.yes")
    assert ("class TeamLoop" in text) == (item == "delegate.kill")
    assert "on_cancel" not in text
    assert "class Reader" not in text and "scenario." not in text
    assert str(ROOT) not in text and str(tmp_path) not in text


@pytest.mark.parametrize(
    ("sound", "flawed"),
    [
        ("tool.call(arguments,", "tool.call({},"),
        ('if not reply.get("tool_calls"):', 'if reply.get("tool_calls"):'),
        ('"tool_call_id": call["id"]', '"tool_call_id": "lost"'),
    ],
)
def test_the_fault_goes_when_the_code_is_fixed(run, small_arena, tmp_path, sound, flawed):
    adapter, file = own_adapter(tmp_path), tmp_path / "repro.py"
    edit(adapter / "adapter.py", sound, flawed)
    result = run("-f", adapter, "-a", small_arena)
    assert reproduce(result, file, "--adapter", adapter).status == 0
    assert execute(file).returncode == 1
    edit(file, flawed, sound)
    fixed = execute(file)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr


SLOW = {"tools": [{"name": "find_order", "seconds": 1, "timeout": 0.1}], "checks": []}
CANCELLED = {"cancel": {"at": "result", "tool": "find_order", "message": "Stop."}, "checks": []}


@pytest.mark.parametrize(
    ("keys", "script", "flaw", "expected"),
    [
        (
            SLOW,
            [LOOKUP_STEPS[0], {"text": "Done."}],
            "task = replace(task, tools=(replace(task.tools[0], timeout=None),))",
            "it gives up on find_order",
        ),
        (
            CANCELLED,
            [*LOOKUP_STEPS, {"text": "Stopped."}],
            "Loop._stop_if_cancelled = lambda self: None",
            "a cancelled run asks the model no more",
        ),
    ],
    ids=["timeout", "cancel"],
)
def test_a_features_fault_goes_when_the_code_is_fixed(run, tmp_path, keys, script, flaw, expected):
    adapter, file = flawed_baseline(tmp_path, flaw), tmp_path / "repro.py"
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | keys], {"lookup": script})
    made = reproduce(run("-f", adapter, "-a", arena), file, "--adapter", adapter)
    assert (made.status, expected in made.stdout) == (0, True), made.stdout + made.stderr
    assert "The fault shows." in made.stdout
    edit(file, flaw, "")
    fixed = execute(file)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr


def test_a_call_that_a_cancel_stops_is_no_longer_owed(run, tmp_path):
    result = run("-f", "baseline", "-a", "cancellation", "--item", "cancel.in-a-batch")
    made = reproduce(result, file := tmp_path / "repro.py")
    assert "after the cancel, email_customer" in made.stdout, made.stdout + made.stderr
    assert "The fault shows." in made.stdout
    call = "            self.run_call(call)"
    edit(file, call, f"            self._stop_if_cancelled()\n{call}")
    assert execute(file).returncode == 0


def test_a_turn_follows_an_error_with_mcp_over_http(run, tmp_path):
    item = LOOKUP_ITEM | {"turns": [{"message": "Again.", "after_error": True}]}
    item["mcp"] = {"transport": "http", "revisions": "newest"}
    script = {"lookup": [{"status": 400}, LOOKUP_STEPS[0] | {"turn": 1}, LOOKUP_STEPS[1]]}
    result = run("-f", "baseline", "-a", write_arena(tmp_path / "a", [item], script))
    made = reproduce(result, tmp_path / "repro.py")
    assert re.search(r'(?s)"error".*user +Again.*does not show', made.stdout), made.stderr


PARTS = """
[features.usage_report]
how = "An add-on."
part = "used.py"
requires = ["six"]
requirements = "requirements-extras.txt"
env = { ADD_ON = "on" }

[features.conversation]
how = "Another add-on."
part = "unused.py"
env = { OTHER_ADD_ON = "on" }
"""
TAKES_PARTS = """
    if os.environ.get("OTHER_ADD_ON"):
        from . import unused

        return unused.run(task)
    if task.needs & {"usage_report"}:
        from .used import run

        run()
"""


def test_it_holds_the_trials_parts_with_their_lock_and_variables(run, tmp_path):
    adapter, file = own_adapter(tmp_path), tmp_path / "repro.py"
    pin, cache = 'six==1.0 ; python_version < "3"', {"ARENA_CACHE": str(tmp_path / "cache")}
    with (adapter / "framework.toml").open("a") as manifest:
        manifest.write(PARTS)
    (adapter / "requirements-extras.txt").write_text(pin + "\n")
    (adapter / "unused.py").write_text("import absent\ndef run(task): return absent.run(task)")
    (adapter / "used.py").write_text(
        'import os\nfrom .adapter import Json\ndef run() -> Json: return os.environ["ADD_ON"]'
    )
    edit(adapter / "adapter.py", "import json\n", "import json\nimport os\n")
    edit(adapter / "adapter.py", "-> Answer:\n", f"-> Answer:{TAKES_PARTS}")
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"needs": ["usage_report"]}])
    result = run("-f", adapter, "-a", arena, env=cache)
    made = reproduce(result, file, "--adapter", adapter, env=cache)
    assert made.status == 0, made.stdout + made.stderr
    assert "installing" not in made.stderr
    text = file.read_text()
    assert "six==1.0" in text and '"ADD_ON": "on"' in text
    assert "absent" not in text and '"OTHER_ADD_ON": "on"' not in text

    edit(adapter / "framework.toml", 'requires = ["six"]\nrequirements =', "# ")
    made = reproduce(result, tmp_path / "b.py", "--adapter", adapter, env=cache)
    assert "another lock" in made.stderr


def test_what_it_cannot_replay_is_named(run, tmp_path):
    items = ("--item", "traced.kill-keyed", "--item", "summary.old-effect")
    result = run("-f", "baseline", "-a", "combinations", "-a", "long_history", *items)
    for trial in result.trials:
        word = "`tracing`" if trial["arena"] == "combinations" else "a summary"
        names = ("baseline", trial["arena"], trial["item"])
        made = cli("repro", result.folder, *names, "--out", tmp_path / "repro.py")
        assert (made.status, word in made.stderr) == (2, True), made.stderr


@pytest.mark.parametrize("way", [("gemini", "--stream"), ("bedrock",)], ids=" ".join)
def test_a_schema_is_read_as_its_wire_spells_it(run, tmp_path, way):
    samples = {"accepts": [{"order_id": 7}], "rejects": [{}]}
    item = LOOKUP_ITEM | {"checks": [{"type": "schema_kept", "name": "find_order", **samples}]}
    config = LOOKUP_TOOL.replace('"string"', '["string", "integer"]')
    adapter, file = (
        shutil.copytree(ROOT / "frameworks/baseline", tmp_path / "mine"),
        tmp_path / "r.py",
    )
    narrow = 'task.tools[0].parameters["properties"]["order_id"]["type"] = "string"'
    edit(adapter / "adapter.py", RUN, f"{RUN}\n    {narrow}")
    result = run(
        "-f", adapter, "-a", write_arena(tmp_path / "a", [item], config=config), "--wire", *way
    )
    made = reproduce(result, file, "--adapter", adapter)
    assert "the schema of find_order takes" in made.stdout, made.stdout + made.stderr
    edit(file, narrow, "")
    assert execute(file).returncode == 0


@pytest.mark.parametrize(
    ("wire", "model", "older"),
    [
        ("responses", "gpt-6.1-terra", "gpt-5.4-mini"),
        ("bedrock", "global.anthropic.claude-sonnet-5-5", "global.anthropic.claude-sonnet-4-6"),
    ],
)
def test_the_file_refuses_what_the_items_model_refuses(run, tmp_path, wire, model, older):
    item = LOOKUP_ITEM | {"wire": wire, "model": model, "temperature": 0.5}
    result, file = (
        run("-f", "baseline", "-a", write_arena(tmp_path / "a", [item])),
        tmp_path / "r.py",
    )
    made = reproduce(result, file)
    assert made.status == 0, made.stdout + made.stderr
    assert f"refuses the request: Invalid 'temperature': {model}" in made.stdout
    edit(file, f'"name": "{model}"', f'"name": "{older}"')
    assert execute(file).returncode == 0


def test_a_framework_that_stores_nothing_is_started_again(run, tmp_path):
    adapter, file = own_adapter(tmp_path), tmp_path / "repro.py"
    first = "    messages: list[Json] = ["
    edit(adapter / "adapter.py", first, f"    assert not task.resume\n{first}")
    result = run("-f", adapter, "-a", "durable_state", "--item", "plain.effect-2")
    made = reproduce(result, file, "--adapter", adapter)
    assert made.status == 0, made.stdout + made.stderr
    assert len(re.findall("EFFECT +issue_refund", made.stdout)) == 2

    edit(adapter / "framework.toml", "[features]", '[features]\ndurability.how = "a file"')
    assert (
        "run the trial again" in reproduce(result, tmp_path / "b.py", "--adapter", adapter).stderr
    )
    (adapter / "adapter.py").rename(adapter / "adapter.ts")
    made = reproduce(result, tmp_path / "b.py", "--adapter", adapter)
    assert (made.status, "TypeScript adapter" in made.stderr) == (2, True)


def test_an_id_that_is_used_again_in_the_next_turn(run, tmp_path):
    def asks(order):
        return {"calls": [{"id": "call_1", "name": "find_order", "arguments": {"order_id": order}}]}

    checks = [{"type": "contains", "value": "Second."}]
    item = {"id": "again", "input": "Find A.", "turns": [{"message": "Find B."}], "checks": checks}
    script = {"again": [asks("A"), {"text": "First."}, asks("B"), {"text": "Second."}]}
    arena = write_arena(tmp_path / "ids", [item], script, config=ECHO_TOOL)
    adapter, file = own_adapter(tmp_path), tmp_path / "repro.py"
    edit(adapter / "framework.toml", "[features]", '[features]\nconversation.how = "a list"')
    edit(adapter / "adapter.py", "messages: list[Json] = [", "messages = KEPT\n    messages += [")
    edit(adapter / "adapter.py", '"content": task.input', '"content": task.message or task.input')
    edit(adapter / "adapter.py", '"messages": messages', '"messages": by_id(messages)')
    edit(adapter / "adapter.py", "Json = dict[str, Any]\n", RESULTS_BY_ID)
    result = run("-f", adapter, "-a", arena)
    assert "--adapter" in reproduce(result, file).stderr
    made = reproduce(result, file, "--adapter", adapter)
    assert made.status == 0, made.stdout + made.stderr
    assert 'holds "found A"' in made.stdout

    edit(file, "by_id(messages)}", "messages}")
    assert execute(file).returncode == 0
    edit(file, "    messages = KEPT", '    if task.resume: return Answer("")\n    messages = KEPT')
    assert execute(file).returncode == 2

    edit(adapter / "adapter.py", "by_id(messages)}", "messages}")
    assert reproduce(result, tmp_path / "stale.py", "--adapter", adapter).status == 3
    assert not (tmp_path / "stale.py").exists()


def test_a_stop_is_a_fix_but_a_broken_framework_is_not(run, tmp_path):
    adapter, file = own_adapter(tmp_path), tmp_path / "repro.py"
    result = run("-f", adapter, "-a", "resilience", "--item", "finish-length-text")
    assert reproduce(result, file, "--adapter", adapter).status == 0
    text = file.read_text()
    first, read = "    messages: list[Json] = [", "        message: Json = json.load(response)"
    cut_short = """        if b'"length"' in response.peek(): raise Stopped("cut short")"""
    for place, line, status in [
        (read, cut_short, 0),
        ('            return Answer(reply["content"])', '            raise Stopped("always")', 2),
        (first, '    return Answer("")', 2),
        (first, "    os._exit(0)", 2),
        ('            return Answer(reply["content"])', "            sys.exit(0)", 1),
    ]:
        file.write_text(text)
        edit(file, place, f"{line}\n{place}")
        done = execute(file)
        assert done.returncode == status, line + done.stdout + done.stderr


def test_text_stays_text_and_no_file_is_overwritten(run, tmp_path):
    odd = "/// script\n\"\"\"'''\\\r\x1b[2J\u2028\nraise SystemExit(7)"
    checks = [{"type": "contains", "value": odd}]
    item = LOOKUP_ITEM | {"input": odd, "description": odd, "checks": checks}
    result = run("-f", "baseline", "-a", write_arena(tmp_path / "odd", [item]))
    file = tmp_path / "repro.py"
    assert reproduce(result, file).status == 0
    text = file.read_text()
    task = next(each for each in ast.parse(text).body if ast.unparse(each).startswith("TASK ="))
    assert ast.literal_eval(task.value)["input"] == odd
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
    assert (made.status, "state-wrong" in made.stderr) == (2, True)


@pytest.mark.frameworks
def test_uv_runs_a_real_frameworks_kill_in_an_empty_folder(run, tmp_path):
    result = run("-f", "openai_agents", "-a", "durable_state", "--item", "plain.effect-2")
    (empty := tmp_path / "empty").mkdir()
    assert reproduce(result, empty / "repro.py").status == 0
    assert "async def issue_refund(" in (empty / "repro.py").read_text()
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
    assert len(re.findall("EFFECT +issue_refund", done.stdout)) == 2
