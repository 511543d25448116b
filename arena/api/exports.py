"""What is made from a stored run: charts, or an arena that replays it."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from arena.errors import UsageError, suggest
from arena.load.arenas import bundled_arenas, find_arena, load_arena
from arena.load.compiler import DATASET, SCRIPT
from arena.load.files import read_text
from arena.outputs import FolderKind, replace_folder
from arena.report.charts import charts, guarantee_chart
from arena.report.run_answers import results_of
from arena.report.scorecard import BASELINE, scorecard
from arena.report.svg import is_chart
from arena.run.folder import RunFolder
from arena.run.replay import NotReplayable, Steps, script_from

_CHARTS = FolderKind("a set of charts", ".arena-charts.json", is_chart)


def write_charts(run: RunFolder, out: Path) -> list[Path]:
    run.check_finished(whole=True)
    lines = list(run.trials())
    files = {
        f"{profile}-{name}" if number else name: picture.svg
        for number, profile in enumerate(run.info["plan"]["profiles"])
        for name, picture in charts(run.info, lines, run.items, profile).items()
    }
    if promised := guarantee_chart(results_of(run, scorecard(run.info, lines))):
        files = {"guarantees.svg": promised.svg} | files
    replace_folder(out, files, _CHARTS)
    return [out / name for name in files]


def write_replay(
    run: RunFolder, arena: str | None, framework: str | None, out: Path, say: Callable[[str], None]
) -> int:
    """Returns the number of its items."""
    if run.info["mode"] != "live":
        raise UsageError(f"{run.path}: a mock run has a script already; name a live run")
    source = _source(run, arena)
    if os.path.lexists(out) or out.resolve().is_relative_to(source):
        raise UsageError(f"{out}: it exists, or is inside the arena; choose another --out")
    scripts, reasons = _scripts(run, source.name, framework)
    for item, reason in reasons.items():
        say(f"left out {item}: {reason}")
    if not scripts:
        raise UsageError(f"{run.path}: no trial can be replayed; take a run with a passing trial")
    _write_arena(source, out, scripts)
    return len(scripts)


def _source(run: RunFolder, given: str | None) -> Path:
    names = [arena["name"] for arena in run.info["arenas"]]
    if given is None and (len(names) > 1 or names[0] not in bundled_arenas()):
        raise UsageError(f"{run.path}: it ran {', '.join(names)}; give one's name or folder as -a")
    arena = load_arena(find_arena(given or names[0]))
    hashes = {each["name"]: each["hash"] for each in run.info["arenas"]}
    if arena.name not in hashes:
        raise UsageError(
            f"{run.path}: it has no arena {arena.name!r}; {suggest(arena.name, names)}"
        )
    if arena.digest != hashes[arena.name]:
        raise UsageError(f"{arena.folder}: it has changed since the run; give a copy from then")
    return arena.folder


def _scripts(
    run: RunFolder, arena: str, framework: str | None
) -> tuple[dict[str, Steps], dict[str, str]]:
    """From each item's first pass. A script that fails its own item would fail every framework."""
    lines = [line for line in run.trials() if line["arena"] == arena]
    if framework and framework not in (known := {line["framework"] for line in lines}):
        raise UsageError(f"{run.path}: no trial of {framework!r}; {suggest(framework, known)}")
    scripts: dict[str, Steps] = {}
    # A run that its budget stopped is still of use, but must not pass for the whole arena.
    reasons = {item: "it has not been run" for name, item in run.items if name == arena}
    reasons |= {line["item"]: "no trial passed" for line in lines}
    for line in sorted(lines, key=lambda line: (line["framework"] != BASELINE, line["repeat"])):
        item = line["item"]
        if line["verdict"] == "pass" and item in reasons and framework in (None, line["framework"]):
            try:
                scripts[item] = script_from(run.items[arena, item], run.history(line))
                del reasons[item]
            except NotReplayable as reason:
                reasons[item] = str(reason)
    return scripts, reasons


def _write_arena(source: Path, target: Path, scripts: dict[str, Steps]) -> None:
    shutil.copytree(
        source, target, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
    )
    lines = [line for line in read_text(source / DATASET).split("\n") if line.strip()]
    kept = [line + "\n" for line in lines if json.loads(line)["id"] in scripts]
    (target / DATASET).write_text("".join(kept), encoding="utf-8")
    (target / SCRIPT).write_text(json.dumps(scripts, indent=1) + "\n", encoding="utf-8")
