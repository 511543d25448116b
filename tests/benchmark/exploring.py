"""How fast the explorer is, what it finds untold, and whether it raises false alarms."""

import json
import os
import signal
import tempfile
from functools import cache
from pathlib import Path

from tests.benchmark.measure import cost_of
from tests.support import ARENA, ROOT, agent, cli, read_trials, start_cli, vices_in

SEED = 1
RELEASED_BUGS = (
    ("pydantic_ai", "1.86.0", "1.86.1", "choices-null"),
    ("agno", "2.6.12", "2.6.13", "argument-padded"),
    ("openai_agents", "0.14.8", "0.15.0", "refusal"),
    ("pydantic_ai", "2.4.0", "2.5.0", "id-shared"),
    ("openai_agents", "0.19.4", "0.20.0", "context"),
    ("strands", "1.14.0", "1.15.0", "then-message"),
    ("agno", "2.7.2", "2.7.3", "result-structured"),
)
"""With the release that mends each, and an ingredient that it needs. The search is told neither."""


def summary(folder):
    return json.loads((Path(folder) / "exploration.json").read_text())["subjects"][0]


def search_until(is_sought, folder, *arguments):
    """The first new cause that is sought, or None. The search is interrupted once it has one."""

    def sought():
        causes = (each for each in summary(folder)["causes"] if each["status"] == "new")
        return min(filter(is_sought, causes), key=lambda each: each["first"], default=None)

    with start_cli("explore", *arguments, "--seed", SEED, "--out", folder) as search:
        if any(line.startswith("new:") and sought() for line in search.stderr):
            search.send_signal(signal.SIGINT)
        search.communicate()
    return sought() if (Path(folder) / "exploration.json").exists() else None


def explore():
    cores = len(os.sched_getaffinity(0))
    for name, trials in (
        ("baseline", 1000),
        ("baseline", 10000),
        ("strands", 1000),
        ("langgraph", 1000),
    ):
        with tempfile.TemporaryDirectory() as out:
            command = [*ARENA, "explore", "-f", name, "--trials", trials, "--seed", SEED]
            command += ["--profile", "tuned"] * (name == "baseline")
            cost, found = cost_of([*command, "--out", out], (0, 1), cwd=ROOT), summary(out)
        every = (trials + found["further_trials"]) / cost.wall
        print(
            f"{name}, {trials:,} scenarios: {trials / cost.wall:.1f} a second, or {every:.1f}"
            f" trials with the shrinks; cores {cost.cpu / cost.wall / cores:.0%} busy;"
            f" {cost.peak_mib:.0f} MiB; verdicts {found['verdicts']}",
            flush=True,
        )


def alarms():
    with tempfile.TemporaryDirectory() as out:
        cli("explore", "--agent", agent(), "--trials", 1500, "--seed", SEED, "--out", out)
        found = summary(out)
    print(f"The sound agent: verdicts {found['verdicts']}, and {len(found['causes'])} causes")


def mutants():
    _score("mutants.py")


def corners():
    _score("corners.py")


def _score(program):
    """The sound agent raises no alarm, so any new cause is the vice's."""
    vices, caught = vices_in(program), 0
    for vice in vices:
        command = agent(vice, program=program)
        with tempfile.TemporaryDirectory() as out:
            cause = search_until(bool, out, "--agent", command, "--trials", 1500, "-j", 2)
        caught += cause is not None
        print(f"{vice}: {_found(cause)}", flush=True)
    print(f"Found {caught} of the {len(vices)} in {program}")


def regressions():
    found = [_find_again(*each) for each in RELEASED_BUGS]
    print(f"Found {sum(found)} of the {len(found)} released bugs")


def _find_again(name, bad, mended, ingredient):
    """A cause counts only if its item passes on the release that mends the bug."""
    with tempfile.TemporaryDirectory() as out:

        @cache
        def is_mended(item, profile):
            again = ("-a", f"{out}/bad/found", "--item", item, "--profile", profile)
            folder = f"{out}/{item}-{profile}"
            cli("run", "-f", f"{name}@{mended}", "--wire", "chat", *again, "--out", folder)
            return [each["verdict"] for each in read_trials(folder)] == ["pass"]

        def is_sought(cause):
            return ingredient in cause["ingredients"] and is_mended(cause["item"], cause["profile"])

        options = ("-f", f"{name}@{bad}", "--wire", "chat", "--trials", 1000)
        cause = search_until(is_sought, f"{out}/bad", *options)
    print(f"{name} {bad}: {_found(cause)}", flush=True)
    return cause is not None


def _found(cause):
    if cause is None:
        return "not found"
    return f"{cause['code']} in {cause['item']}, at scenario {cause['first']}"


PARTS = (explore, alarms, mutants, corners, regressions)
