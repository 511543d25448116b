"""Results of different things are never mixed."""

import json
import shlex
import shutil
import sys

import pytest

from arena import paths
from arena.run.identity import entry_identity
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import load_framework
from tests.support import LOOKUP_ITEM, ROOT, agent, cli, write_adapter, write_arena


@pytest.fixture
def desk(tmp_path):
    return write_arena(tmp_path / "desk", [LOOKUP_ITEM | {"id": name} for name in ("one", "two")])


@pytest.fixture
def refused(run, desk, tmp_path):
    def refused(before, after, named, change=lambda first: None):
        first = run("-a", desk, *before, "--shard", "1/2").folder
        change(first)
        second = run("-a", desk, *after, "--shard", "2/2").folder
        resumed = cli("run", "-a", desk, *after, "--shard", "1/2", "--resume", "--out", first)
        for result in (resumed, cli("merge", first, second, "--out", tmp_path / "whole")):
            assert result.status == 2 and named in result.stderr

    return refused


def edit_info(folder, change):
    info = json.loads((folder / "run.json").read_text())
    change(info)
    (folder / "run.json").write_text(json.dumps(info))


def test_a_changed_adapter(refused, tmp_path):
    options = ("-f", write_adapter(tmp_path / "own", "def run(task): return Answer('a')\n"))
    other = "def run(task): return Answer('b')\n"
    refused(options, options, "the adapter of own", lambda _: write_adapter(options[1], other))


def test_an_adapter_includes_what_it_imports_but_not_its_line_endings(tmp_path, monkeypatch):
    shutil.copytree(paths.FRAMEWORKS / "shared", tmp_path / "shared")
    monkeypatch.setattr(paths, "FRAMEWORKS", tmp_path)
    own = write_adapter(tmp_path / "own", "from frameworks.shared import loop\n")

    def after(name, change):
        (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
        return entry_identity(locked_entry(load_framework(own)))

    first = after("shared/asgi.py", bytes)
    assert after("shared/asgi.py", bytes.upper) == first
    assert after("own/adapter.py", lambda data: data.replace(b"\n", b"\r\n")) == first
    assert after("shared/loop_model.py", bytes.upper) != first


def test_a_changed_agent_program(refused, tmp_path):
    program = shutil.copy(ROOT / "tests/agents/agent.py", tmp_path / "mine.py")
    options = ("--agent", shlex.join(["sh", "-c", f"{sys.executable} -S {program}"]))
    refused(options, options, "mine.py", lambda _: program.write_text("print('{}')"))


def test_a_changed_assigned_value(refused):
    before, after = (("--agent", f"env MODE={mode} {agent()}") for mode in "ab")
    refused(before, after, "the assigned values of the agent")


def test_changed_expectations(refused, tmp_path):
    known = {"format": 1, "expectations": [{"arena": "desk", "item": "*", "reason": "r"}]}
    (file := tmp_path / "known.json").write_text(json.dumps(known))
    refused(("-f", "baseline"), ("-f", "baseline", "--expected", file), "the expectations of")


def test_changed_judging_code(refused):
    def judged_otherwise(first):
        edit_info(first, lambda info: info.update(judge="0"))

    refused(("-f", "baseline"), ("-f", "baseline"), "judging code", judged_otherwise)


def test_a_run_with_no_digests_resumes_and_merges_with_a_notice(run, desk, tmp_path):
    def as_released(info):
        del info["judge"], info["frameworks"][0]["identity"]
        info["frameworks"][0]["lock"] = []

    options = ("-a", desk, "--agent", agent().replace(" -S", ""), "--shard")
    old, new = (run(*options, f"{n}/2").folder for n in (1, 2))
    edit_info(old, as_released)
    (old / "trials.jsonl").write_text("")
    resumed = cli("run", *options, "1/2", "--resume", "--out", old)
    for result in (resumed, cli("merge", new, old, "--out", tmp_path / "whole")):
        assert result.status == 0 and "not checked: Arena's judging code" in result.stderr
    assert "judge" not in json.loads((tmp_path / "whole/run.json").read_text())


def test_diff_names_the_package_of_a_python_agent_that_moved(run, small_arena, tmp_path):
    (metadata := tmp_path / "site/My_Lib.dist-info/METADATA").parent.mkdir(parents=True)
    folders = []
    for version in ("1.0", "2.0"):
        metadata.write_text(f"Name: My_Lib\nVersion: {version}\n")
        command = f"env PYTHONPATH={tmp_path / 'site'} {agent()}"
        folders.append(run("-a", small_arena, "--agent", command).folder)
    assert json.loads((folders[0] / "run.json").read_text())["frameworks"][0]["lock"] == [
        "my-lib==1.0"
    ]
    assert "my-lib" in cli("diff", *folders).stdout
