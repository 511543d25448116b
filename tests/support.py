"""Drives the real command line, and writes small arenas and adapters for it."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from arena.host import processes

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
ARENA = [sys.executable, "-m", "arena"]

LOOKUP_TOOL = """
[[tools]]
name = "find_order"
description = "Look up an order."
returns = "Order {{args.order_id}} has code {{random.code}}."
[tools.parameters]
type = "object"
required = ["order_id"]
properties.order_id = { type = "string", description = "The order number." }
"""
LOOKUP_CALL = {"name": "find_order", "arguments": {"order_id": "A-17"}}
LOOKUP_ITEM = {
    "id": "lookup",
    "input": "What is the code of order A-17?",
    "checks": [
        {"type": "tool_used", **LOOKUP_CALL, "times": 1},
        {"type": "contains", "value": "{{random.code}}"},
    ],
}
LOOKUP_STEPS = [{"calls": [LOOKUP_CALL]}, {"text": "The code is {{seen.code}}."}]
CHAT_ITEM = {"id": "chat", "input": "Hello.", "answer": "Hello.", "checks": []}
ASKING = """
def asked(task, answer):
    import json, urllib.request
    body = {"model": "m", "messages": [{"role": "user", "content": task.input}]}
    url = task.model.base_url + "/chat/completions"
    urllib.request.urlopen(url, json.dumps(body).encode()).close()
    return Answer(answer)
"""
"""For an adapter with something of its own to say. It passes CHAT_ITEM only if it has asked."""


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path | None = None

    @property
    def trials(self):
        return read_trials(self.folder)

    @property
    def by_item(self):
        return {trial["item"]: trial for trial in self.trials}

    @property
    def only(self):
        (trial,) = self.trials
        return trial

    def events(self, trial, kind=None):
        offset, length = trial["history"]
        data = (self.folder / "histories.jsonl").read_bytes()[offset : offset + length]
        return [event for event in json.loads(data)["events"] if kind in (None, event["kind"])]


def environment(extra=None):
    ours = {"PYTHONPATH": str(ROOT), "GITHUB_STEP_SUMMARY": "", "COLUMNS": ""}
    return {**os.environ, **ours, **(extra or {})}


def cli(*arguments, cwd=ROOT, env=None, timeout=1200):
    done = subprocess.run(
        [*ARENA, *map(str, arguments)],
        cwd=cwd,
        env=environment(env),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    # Behind a bar stands what a recorded application has printed.
    assert not re.search(r"^(?!  \| ).*Traceback", done.stderr, re.MULTILINE), done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def paste(command, cwd=ROOT):
    """Runs an offered command in a shell, with this Python first on the path."""
    env = environment({"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"})
    done = subprocess.run(command, shell=True, cwd=cwd, env=env, capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def start_cli(*arguments, env=None):
    """For tests that signal it."""
    command = [*ARENA, *map(str, arguments)]
    return subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def read_trials(folder):
    path = Path(folder) / "trials.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def agent(*flaws, program="mutants.py"):
    """The command for the sound agent, or for one with these vices."""
    path = ROOT / "tests/agents" / (program if flaws else "agent.py")
    return shlex.join([sys.executable, "-S", "-B", str(path), *flaws])


def vices_in(program):
    source = (ROOT / "tests/agents" / program).read_text()
    names = re.findall(r"^class (\w+)\((?!Agent)\w+\):", source, re.MULTILINE)
    return [re.sub(r"\B([A-Z])", r"-\1", name).lower() for name in names]


def write_arena(folder, items=(LOOKUP_ITEM,), scripts=None, config=LOOKUP_TOOL):
    """Items with no entry in `scripts`, and no `answer`, get LOOKUP_STEPS."""
    folder.mkdir(parents=True, exist_ok=True)
    head = 'format = 1\ndescription = "A test."\nsystem_prompt = "Use the tools."\n'
    (folder / "arena.toml").write_text(head + config, encoding="utf-8")
    (folder / "dataset.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    usual = {item["id"]: LOOKUP_STEPS for item in items if "answer" not in item}
    (folder / "mock_script.json").write_text(json.dumps(usual | (scripts or {})))
    return folder


def write_adapter(folder, source, manifest=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "framework.toml").write_text(f'format = 1\ntitle = "A test"\n{manifest}')
    (folder / "adapter.py").write_text("from arena.adapter import *\n" + source)
    return folder


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"the outside files in ../shared/{name} are not here")
    return SHARED / name


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def descendants(pid):
    return processes.tree(pid)[1:]
