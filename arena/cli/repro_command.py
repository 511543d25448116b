"""`arena repro`."""

import asyncio
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.cli import Parser
from arena.cli.lookup import add_trial_arguments, find_trials
from arena.errors import HarnessError, UsageError
from arena.history.events import LegEnded
from arena.judge.evidence import Evidence
from arena.outputs import Kind, check_file, replace_file
from arena.report.text import visible
from arena.repro.claims import Claim, claims_of
from arena.repro.document import document
from arena.repro.scenario import scenario_of
from arena.run.folder import RunFolder, TrialRecord
from arena.run.plan import Trial
from arena.run.task import Models
from arena.scenario.items import Arena
from arena.subjects.entry import Entry, locked_entry
from arena.subjects.environments import ensure_environment
from arena.subjects.frameworks import bundled_frameworks, load_framework
from arena.subjects.pins import pins_in

_NEW_FILE = Kind("empty", lambda _: False)
"""A reproduction is made to be edited, so not even an earlier one is replaced."""


def repro_command(parser: Parser) -> int:
    add_trial_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: repro_FRAMEWORK_ITEM.py")
    parser.add_argument(
        "--adapter", type=Path, metavar="DIR", help="the folder of a framework that is not bundled"
    )
    options = parser.parse()
    folder, (line, *_) = find_trials(options)
    name = re.sub(r"\W+", "_", f"repro_{line['framework']}_{line['item']}", flags=re.ASCII)
    out = options.out or Path(f"{name[:100]}.py")
    check_file(out, _NEW_FILE)
    trial, history = _trial(folder, line, options.adapter), folder.history(line)
    claims, left_out = claims_of(Evidence(trial.item, history))
    failed = line["verdict"] == "fail"
    if failed and not any(claim.failed for claim in claims):
        codes = [finding["code"] for finding in line.get("findings", ())]
        raise UsageError(
            f"a reproduction cannot state what failed ({', '.join(left_out or codes)}); "
            "hand over the output of `arena show --full` instead"
        )
    models = Models(folder.info["models"], reasoning=folder.info.get("reasoning_models", {}))
    scenario = scenario_of(trial, history, models)
    reason = line["reason"] if failed else ""
    text = document(trial, history, reason, scenario, claims, _packages(trial.entry.lock))
    _try_out(text, trial.entry, claims, history.final(), failed)
    replace_file(out, text, _NEW_FILE)
    if left_out:
        print(f"These checks are not carried over: {', '.join(left_out)}.")
    result = "shows the fault" if failed else "passes, as the trial did"
    print(f"Wrote a file that {result}. Run it with: uv run {visible(shlex.quote(str(out)))}")
    return 0


def _trial(folder: RunFolder, line: TrialRecord, adapter: Path | None) -> Trial:
    item, name = folder.items[line["arena"], line["item"]], line["framework"]
    if folder.info["mode"] == "live":
        raise UsageError("a live run has no script; make one with `arena script`, and run that")
    if line["verdict"] not in ("fail", "pass"):
        raise UsageError(f"its verdict is {line['verdict']}; choose a trial that failed or passed")
    if (place := adapter or bundled_frameworks().get(name)) is None:
        raise UsageError(f"{name} is not a bundled framework; name its folder with --adapter")
    present = locked_entry(load_framework(place))
    if item.features or item.reuse or item.reruns or present.manifest.services:
        raise UsageError(
            "a reproduction holds one conversation and no server but its own; "
            "hand over the output of `arena show --full` instead"
        )
    stored = _stored_pins(folder.info, line)
    # The lock's own text finds the environment that is already there.
    locked = _packages(present.lock) == stored
    lock = present.lock if locked else "".join(f"{pin}\n" for pin in stored)
    entry = Entry(present.framework, line["version"], lock, compiled=locked)
    arena = Arena(line["arena"], Path(), "", (item,), "")
    return Trial(entry, arena, item, line["profile"], line["wire"], line["stream"], line["repeat"])


def _stored_pins(info: dict[str, Any], line: TrialRecord) -> list[str]:
    who = (line["framework"], line["version"])
    described = next(e for e in info["frameworks"] if (e["name"], e["version"]) == who)
    pins = _packages("\n".join(described["lock"]))
    installed = [f"{name}=={version}" for name, version in described.get("packages", {}).items()]
    return pins if all("==" in pin for pin in pins) else installed or pins


def _packages(lock: str) -> list[str]:
    return [pin for pin in pins_in(lock) if not pin.startswith("-")]


def _try_out(
    text: str, entry: Entry, claims: Sequence[Claim], ending: LegEnded, failed: bool
) -> None:
    """In an empty folder, with the pinned packages. It must fail where the trial did."""

    def say(message: str) -> None:
        print(visible(message), file=sys.stderr)

    name = entry.name if entry.compiled else f"{entry.name}@{entry.version}"
    install = ensure_environment(name, entry.lock, entry.manifest.python, say, entry.compiled)
    python = asyncio.run(install).python
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        (Path(scratch) / "repro.py").write_text(text, encoding="utf-8")
        done = subprocess.run(
            [python, "-I", "-X", "utf8", "repro.py"],
            cwd=scratch,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    print(*map(visible, (done.stdout + done.stderr).split("\n")), sep="\n")
    lines = done.stdout.split("\n")
    same = any(f"FAIL  expected: {claim.sentence}" in lines for claim in claims if claim.failed)
    if ending.how == "error":  # Any other error would fail the same expectation.
        same = same and ending.detail.partition(":")[0][:60] in done.stdout
    if not (same if failed else done.returncode == 0):
        raise HarnessError(
            "the reproduction did not do as the trial did, so nothing was written; for a race, "
            "try again, and otherwise hand over the output of `arena show --full`"
        )
