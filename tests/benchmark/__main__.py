"""Measures the harness beside its peers: `python -m tests.benchmark [PART...]`. Linux only.

The peers are installed into the cache on first use; aimock needs Node.js and npm.
"""

import asyncio
import contextlib
import itertools
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from arena import paths
from arena.host import processes
from arena.subjects.cache import claim
from arena.subjects.environments import ensure_environment
from tests.benchmark import exploring
from tests.benchmark.copies import copied_run
from tests.benchmark.measure import cost_of, server_cpu_per_request
from tests.support import (
    ARENA,
    LOOKUP_ITEM,
    LOOKUP_TOOL,
    ROOT,
    is_running,
    read_trials,
    wait_until,
    write_adapter,
    write_arena,
)

INSPECT, AIMOCK = "inspect-ai==0.3.298", "@copilotkit/aimock@1.44.0"
SUBJECTS = Path(__file__).with_name("subjects.py")
SCRATCH = tempfile.TemporaryDirectory(prefix="arena-benchmark-")
TIMED = """
import time
before = time.process_time()
import os, sys, uuid
name = uuid.uuid4()
def note(event="socket.connect", _=None):
    if event == "socket.connect":
        with open({books!r}, "a") as books:
            print(name, time.process_time() - before, file=books)
sys.addaudithook(note)
import sdks
note()
os._exit(0)
"""
"""An application on OpenAI's client. It notes its CPU at each connection, since it may be killed.

Python's start, with the witness, is thus charged to Arena. Its slow exit is skipped.
"""
_serial = itertools.count()


def fresh():
    return Path(SCRATCH.name) / str(next(_serial))


def run(*arguments):
    out = fresh()
    return cost_of([*ARENA, "run", *arguments, "--out", out], (0, 1), cwd=ROOT), out


def inspect_python():
    return asyncio.run(ensure_environment("inspect", INSPECT, (), print)).program


def trials():
    """Each of the four is the least of five turns, since a shared machine only ever adds time."""
    arena, home = write_arena(fresh()), {"HOME": SCRATCH.name}
    command = [inspect_python(), "-I", SUBJECTS, "inspect"]

    def turn():
        own = [run("-f", "baseline", "-a", arena, "--repeats", n)[0] for n in (1, 1000)]
        return own + [cost_of([*command, n, fresh()], env=home) for n in (1, 1000)]

    turns = zip(*(turn() for _ in range(5)), strict=True)
    one, many, peer_one, peer_many = (min(each, key=lambda cost: cost.cpu) for each in turns)
    ours, theirs = (many.cpu - one.cpu) / 999, (peer_many.cpu - peer_one.cpu) / 999
    core = (many.own_cpu - one.own_cpu) / 999
    print(f"CPU for one more trial: {ours * 1e3:.2f} ms (core {core * 1e3:.2f}); ", end="")
    print(f"Inspect AI {theirs * 1e3:.1f} ms; 1/{theirs / ours:.1f}")
    print(f"Peak at 1,000 trials: {many.peak_mib:.0f} MiB; Inspect AI {peer_many.peak_mib:.0f} MiB")


def memory():
    cost, _ = run("-f", "baseline", "-a", write_arena(fresh()), "--repeats", 100_000)
    print(f"Peak at 100,000 trials: {cost.peak_mib:.0f} MiB, in {cost.cpu:.0f} s of CPU")


def start():
    peer = cost_of(
        [inspect_python().with_name("inspect"), "--help"], env={"HOME": SCRATCH.name}
    ).cpu
    for word in ("--help", "list"):
        ours = median(cost_of([*ARENA, word], cwd=ROOT).cpu for _ in range(5))
        print(
            f"{word}: {ours * 1e3:.0f} ms of CPU; inspect --help {peer:.2f} s; 1/{peer / ours:.0f}"
        )


@contextlib.contextmanager
def started(command, **options):
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, **options
    ) as server:
        try:
            yield server
        finally:
            processes.kill_tree(server.pid)


def mock():
    home, fixtures = paths.cache() / "envs" / "aimock-peer", fresh().with_suffix(".json")
    if not (program := home / "node_modules/.bin/llmock").exists():
        claim(home)
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, AIMOCK], check=True
        )
    fixture = {"match": {"userMessage": "hello"}, "response": {"content": "Hello."}}
    fixtures.write_text(json.dumps({"fixtures": [fixture]}))
    for connections in (1, 64):
        with started([sys.executable, SUBJECTS, "mock"], env={"PYTHONPATH": str(ROOT)}) as server:
            url = urlsplit(server.stdout.readline().strip())
            ours = server_cpu_per_request(
                server.pid, url.port, f"{url.path}/v1/chat/completions", connections
            )
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        with started(
            [program, "--port", port, "--host", "127.0.0.1", "--fixtures", fixtures]
        ) as server:
            wait_until(lambda: "listening" in server.stdout.readline())
            theirs = server_cpu_per_request(server.pid, port, "/v1/chat/completions", connections)
        print(
            f"Mock at {connections} connections: {ours * 1e6:.0f} µs; aimock {theirs * 1e6:.0f} µs"
        )


def full():
    cost, out = run()
    busy = cost.cpu / cost.wall / len(os.sched_getaffinity(0))
    print(f"Default run, {len(read_trials(out))} trials in {cost.wall:.0f} s: ", end="")
    print(f"cores {busy:.0%} busy; the core {cost.own_cpu / cost.cpu:.1%} of all CPU")


def fork():
    """From a kill to the first thing that the new process does."""

    def gap(folder, trial):
        offset, length = trial["history"]
        events = json.loads((folder / "histories.jsonl").read_bytes()[offset:][:length])["events"]
        killed = next(event["ms"] for event in events if event["kind"] == "killed")
        return (
            next(e["ms"] for e in events if e["kind"] == "leg_started" and e["ms"] > killed)
            - killed
        )

    arguments = (
        "-a",
        "durable_state",
        "--item",
        "*.effect-2,plain.request-3",
        "--profile",
        "tuned",
        "-j",
        1,
    )
    for name in ("langgraph", "google_adk"):
        folders = [run("-f", name, *arguments, *flag)[1] for flag in ([], ["--cold"])]
        forked, cold = (median(gap(f, trial) for trial in read_trials(f)) for f in folders)
        same = len({tuple(t["outcome"] for t in read_trials(f)) for f in folders}) == 1
        print(f"New {name} process: {forked:.0f} ms; cold {cold:.0f} ms; same outcomes: {same}")


def delay():
    source = """import time
from frameworks.baseline import adapter
def run(task):
    time.sleep({})
    return adapter.run(task)"""
    adapters = [write_adapter(fresh(), source.format(seconds)) for seconds in (0, 0.005)]
    _, out = run(
        "-f", adapters[0], "-f", adapters[1], "-a", write_arena(fresh()), "--repeats", 200, "-j", 1
    )
    plain, slowed = (
        row["overhead_median_ms"]
        for row in json.loads((out / "scorecard.json").read_text())["rows"]
    )
    print(f"A planted 5 ms is measured as {slowed - plain:.1f} ms")


def scale():
    def sized(items=20, turns=1, tools=1, result=10):
        config = f"[limits]\nmodel_calls = {turns + 1}\nseconds = 600\n" + LOOKUP_TOOL.replace(
            "has code", "x" * result
        )
        config += "".join(LOOKUP_TOOL.replace("find_order", f"tool_{n}") for n in range(tools - 1))
        steps = [
            {"calls": [{"name": "find_order", "arguments": {"order_id": str(n)}}]}
            for n in range(turns)
        ]
        listed = [
            LOOKUP_ITEM | {"id": str(n), "checks": LOOKUP_ITEM["checks"][1:]} for n in range(items)
        ]
        scripts = {item["id"]: [*steps, {"text": "{{seen.code}}"}] for item in listed}
        cost, out = run("-f", "baseline", "-a", write_arena(fresh(), listed, scripts, config))
        assert all(trial["verdict"] == "pass" for trial in read_trials(out))
        return cost, sum(trial["request_bytes"] for trial in read_trials(out))

    for name, usual in (("items", 300), ("turns", 10), ("tools", 30), ("result", 100_000)):
        (small, less), (large, more) = (sized(**{name: size}) for size in (usual, usual * 10))
        print(f"{name} {usual:,} to {usual * 10:,}: bytes sent x{more / less:.1f}, ", end="")
        print(
            f"CPU x{large.cpu / small.cpu:.1f}, peak memory x{large.peak_mib / small.peak_mib:.1f}"
        )


def diff():
    _, real = run()
    for count in (1_500, 15_000):
        a, b = (copied_run([real], count, fresh()) for _ in range(2))
        for command in (("diff", a, b), ("snapshot", a), ("report", a)):
            cost = cost_of([*ARENA, *command], cwd=ROOT)
            print(f"{command[0]} at {count:,} trials: {cost.cpu:.1f} s, {cost.peak_mib:.0f} MiB")


def sweep():
    """Arena's share is all but what the application's own processes used, as they report it."""
    from tests.apps.kit import EFFECT, PYTHON, App

    app, books = App(fresh()), fresh()
    app.write("timed.py", TIMED.format(books=str(books)))
    app.record(*EFFECT, command=[PYTHON, "timed.py", "chat"])
    books.unlink()
    command = [*ARENA, "run", "-a", app.arena, "--out", out := fresh()]
    cost = cost_of(command, (0, 1), cwd=ROOT)
    last = dict(line.split() for line in books.read_text().splitlines())
    ours = cost.cpu - sum(map(float, last.values()))
    print(f"A sweep of {len(read_trials(out))} items: {cost.cpu:.1f} s of CPU, ", end="")
    print(f"of which Arena {ours / cost.cpu:.1%} (the core {cost.own_cpu / cost.cpu:.1%})")


def kills():
    def verdicts(folder):
        return sorted(
            (t["arena"], t["item"], t["verdict"], t["answer"] or "") for t in read_trials(folder)
        )

    arguments = [
        "-f",
        "baseline",
        "-a",
        "tool_use,rag,human_in_the_loop,durable_state",
        "--profile",
        "tuned",
        "-j",
        "16",
    ]
    whole, reference = run(*arguments)
    chance, same, left = random.Random(1), 0, 0
    for _ in range(20):
        command = [*ARENA, "run", *arguments, "--out", out := fresh(), "--resume"]
        core = subprocess.Popen(
            command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        time.sleep(chance.uniform(0, whole.wall))
        family = processes.tree(core.pid)[1:]
        core.kill()
        core.wait()
        cost_of(command, cwd=ROOT)
        same += verdicts(out) == verdicts(reference)
        left += sum(map(is_running, family))
    print(
        f"Killed at random and resumed: {same} of 20 give the same verdicts; {left} processes left"
    )


OWN_PARTS = (trials, memory, start, mock, full, fork, delay, scale, diff, sweep, kills)
PARTS = {part.__name__: part for part in (*OWN_PARTS, *exploring.PARTS)}

if __name__ == "__main__":
    if set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"parts: {' '.join(PARTS)}")
    with SCRATCH:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
