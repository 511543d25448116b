"""From a stored trial to a file that has been seen to do as the trial did."""

import asyncio
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from arena.errors import HarnessError, UsageError
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.judge.verdict import judge
from arena.model.placement import Lost
from arena.outputs import Kind, check_file, replace_file
from arena.repro.assertions import assertion_for, unchanged
from arena.repro.document import header, program
from arena.repro.refusals import refused_alike
from arena.repro.scope import INSTEAD, obstacle
from arena.repro.shapes import Assertion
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


@dataclass(frozen=True, slots=True)
class Reproduction:
    file: Path
    finding: str | None
    """The code of the finding that it shows. None for a trial that passed."""
    left_out: tuple[str, ...]
    """The codes of the trial's other findings."""


def reproduce(
    folder: RunFolder,
    line: TrialRecord,
    out: Path | None = None,
    adapter: Path | None = None,
    on_install: Callable[[str], None] = lambda _: None,
    on_output: Callable[[str], None] = lambda _: None,
) -> Reproduction:
    """Write the trial's worst finding that can be shown. `on_output` gets what the file printed."""
    name = re.sub(r"\W+", "_", f"repro_{line['framework']}_{line['item']}", flags=re.ASCII)
    out = out or Path(f"{name[:100]}.py")
    check_file(out, _NEW_FILE)
    trial = _trial(folder, line, adapter)
    seen, entry = Evidence(trial.item, folder.history(line)), trial.entry
    findings, stated = _statements(seen, line)
    models = Models(folder.info["models"], reasoning=folder.info.get("reasoning_models", {}))
    label, lock, compiled = _environment_of(trial, folder.info)
    install = ensure_environment(label, lock, entry.manifest.python, on_install, compiled)
    python = asyncio.run(install).program
    for finding, assertion in stated:
        observed = finding.text if finding else "no fault."
        text = header(trial, _packages(lock), assertion.sentence, observed)
        try:
            text += "\n" + program(trial, seen, models, assertion)
        except Lost as error:
            raise UsageError(
                f"the trial ended before it showed how to spell each reply ({error}); "
                f"{INSTEAD} instead"
            ) from None
        done = _try_out(python, text)
        on_output(done.stdout + done.stderr)
        if _agrees(done, finding, seen):
            replace_file(out, text, _NEW_FILE)
            others = tuple(each.code for each in findings if each is not finding)
            return Reproduction(out, finding.code if finding else None, others)
    raise HarnessError(
        "the reproduction did not do as the trial did, so nothing was written; for a race, "
        f"try again, and otherwise {INSTEAD}"
    )


def can_reproduce(folder: RunFolder, line: TrialRecord) -> bool:
    """As far as can be told without installing anything."""
    try:
        trial = _trial(folder, line, None)
        _statements(Evidence(trial.item, folder.history(line)), line)
        _environment_of(trial, folder.info)
    except UsageError:
        return False
    return True


def _statements(
    seen: Evidence, line: TrialRecord
) -> tuple[Sequence[Finding], list[tuple[Finding | None, Assertion]]]:
    """Its findings, and those that a file can assert."""
    findings = judge(seen.item, seen.history).findings
    stated: list[tuple[Finding | None, Assertion]] = [
        (finding, assertion) for finding in findings if (assertion := assertion_for(finding, seen))
    ]
    if line["verdict"] == "pass":
        if not seen.sent:
            raise UsageError(f"it passed with no request, so there is nothing to replay; {INSTEAD}")
        stated = [(None, unchanged(seen))]
    elif not stated:
        what = ", ".join(f"{each.code}: {each.text}" for each in findings) or line["reason"]
        raise UsageError(f"a reproduction cannot state what failed ({what}); {INSTEAD} instead")
    return findings, stated


@lru_cache(maxsize=32)
def _present(place: Path) -> Entry:
    return locked_entry(load_framework(place))


def _trial(folder: RunFolder, line: TrialRecord, adapter: Path | None) -> Trial:
    item, name = folder.items[line["arena"], line["item"]], line["framework"]
    if item.replay:
        raise UsageError(
            "a recording is its own reproduction; hand over the arena, for `arena run`"
        )
    if folder.info["mode"] == "live":
        raise UsageError("a live run has no script; make one with `arena script`, and run that")
    if line["verdict"] not in ("fail", "pass"):
        raise UsageError(f"its verdict is {line['verdict']}; choose a trial that failed or passed")
    if (place := adapter or bundled_frameworks().get(name)) is None:
        raise UsageError(f"{name} is not a bundled framework; name its folder with --adapter")
    if (place / "adapter.ts").is_file() and not (place / "adapter.py").is_file():
        raise UsageError(
            f"{name} has a TypeScript adapter, and a reproduction is a Python file; "
            f"{INSTEAD} instead"
        )
    present = _present(place)
    if present.manifest.services:
        raise UsageError(
            f"{name} needs a server, and a reproduction has none but its own; {INSTEAD} instead"
        )
    if why := obstacle(Evidence(item, folder.history(line)), line):
        raise UsageError(f"{why}; {INSTEAD} instead")
    entry = replace(present, version=line["version"])
    arena = Arena(line["arena"], Path(), "", (item,), "")
    trial = Trial(entry, arena, item, line["profile"], line["wire"], line["stream"], line["repeat"])
    if trial.restarted != line.get("restarted", False):
        raise UsageError(
            f"what the manifest of {name} says of `durability` has changed since the run, so a "
            "kill would be met in another way; run the trial again"
        )
    return trial


def _environment_of(trial: Trial, info: dict[str, Any]) -> tuple[str, str, bool]:
    """The name and the lock of the one that the trial ran in, and whether it was compiled."""
    entry = trial.entry
    who = (entry.name, entry.version)
    described = next(e for e in info["frameworks"] if (e["name"], e["version"]) == who)
    then, now = described["manifest"]["features"], entry.manifest.features
    name = entry.manifest.lock_of(*trial.modules)
    locks = {None: described["lock"], **described.get("feature_locks", {})}
    needs = (each for each in trial.needs if each in then and each in now)
    if name not in locks or any(then[n].get("requirements") != now[n].requirements for n in needs):
        raise UsageError(
            f"the manifest of {entry.name} gives this item another lock than it did in the run; "
            "run the trial again"
        )
    pins = _packages("\n".join(locks[name]))
    if name is None and not all("==" in pin for pin in pins):
        installed = described.get("packages", {})
        pins = [f"{package}=={version}" for package, version in installed.items()] or pins
    # The lock's own text finds the environment that is already there.
    if _packages(present := entry.lock_text(name)) == pins:
        return entry.name, present, name is None
    return f"{entry.name}@{entry.version}", "".join(f"{pin}\n" for pin in pins), False


def _packages(lock: str) -> list[str]:
    return [pin for pin in pins_in(lock) if not pin.startswith("-")]


def _try_out(python: Path, text: str) -> subprocess.CompletedProcess[str]:
    """In an empty folder, with the pinned packages."""
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        (Path(scratch) / "repro.py").write_text(text, encoding="utf-8")
        command = [str(python), "-I", "-X", "utf8", "repro.py"]
        return subprocess.run(
            command, cwd=scratch, capture_output=True, encoding="utf-8", errors="replace"
        )


def _agrees(
    done: subprocess.CompletedProcess[str], finding: Finding | None, seen: Evidence
) -> bool:
    """It must end as the trial did, since a run that broke would fail many an assertion too."""
    if not refused_alike(seen, done.stdout):
        return False
    if finding is None:
        return done.returncode == 0
    endings = re.findall(r'^  process +\{"(?!loaded)(\w+)"', done.stdout, re.MULTILINE)
    how = seen.final.how if seen.final.how in ("answer", "error", "paused") else "stuck"
    # The adapter's own `Stopped` is recorded without its name, and a message may hold a port.
    kind = re.match(r"[\w ]{,60}", seen.final.detail if how == "error" else "")
    ran = re.findall(r"^  (?:tool|EFFECT) .*\(", done.stdout, re.MULTILINE)
    if how != "stuck" and len(ran) != len(seen.executions):
        return False
    same = how in endings[-2:] and kind is not None and kind[0] in done.stdout
    return same and done.stdout.endswith("\nThe fault shows.\n")
