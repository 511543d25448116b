"""What the report holds about one trial. It is loaded only when the trial is opened."""

import shlex
from dataclasses import asdict
from functools import cache
from typing import Any

from arena import paths
from arena.history.additions import additions
from arena.history.events import ModelRequest
from arena.report.live_command import live_options
from arena.report.settings import settings_used
from arena.report.timeline import moments
from arena.run.folder import RunFolder, TrialRecord
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import load_framework

MOST_REQUESTS, MOST_MOMENTS, MOST_CHARACTERS = 10, 300, 60_000
"""Past these a page shows the beginning and the end, and names the command for the rest."""


def trial_page(folder: RunFolder, line: TrialRecord) -> dict[str, Any]:
    history, item = folder.history(line), folder.items[line["arena"], line["item"]]
    requests, told = history.of(ModelRequest), list(moments(history))
    start = told[0].ms if told else 0
    return {
        "about": item.description,
        "source": item.source,
        # The timeline gives each conversation's message, with its values filled in.
        "input": "" if item.unscripted else item.input[:MOST_CHARACTERS],
        "checks": item.checks,
        "findings": [[each["code"], each["text"]] for each in line.get("findings", ())],
        "known": line.get("expected", {}).get("reason"),
        "figures": {key: line[key] for key in _FIGURES} | line["measures"],
        "moments": [
            [round(each.ms - start), each.actor, each.text[:1000], each.request]
            for each in _ends(told, MOST_MOMENTS)
        ],
        "momentCount": len(told),
        "requests": [
            {"number": each.number, "size": each.size, "body": each.body[:MOST_CHARACTERS]}
            for each in _ends(requests, MOST_REQUESTS)
        ],
        "requestCount": len(requests),
        "added": [asdict(each) for each in additions(item, history)] if requests else [],
        "log": history.final().log,
        "settings": settings_used(line, item, folder.info),
        "commands": _commands(folder, line),
    }


_FIGURES = ("model_calls", "tool_calls", "effects", "request_bytes", "prompt_tokens", "latency_ms")


def _ends(things: list[Any], most: int) -> list[Any]:
    return things if len(things) <= most else things[: most // 2] + things[-(most // 2) :]


def _commands(folder: RunFolder, line: TrialRecord) -> dict[str, str]:
    """Folders of the user's own are not recorded, so a placeholder stands for each."""
    name, arena = line["framework"], line["arena"]
    who = ["-f", name if (paths.FRAMEWORKS / name).is_dir() else f"PATH/TO/{name}"]
    if name == "agent":
        who = ["--agent", "COMMAND"]
    elif (paths.FRAMEWORKS / name).is_dir() and not _is_locked(name, line["version"]):
        who = ["-f", f"{name}@{line['version']}"]
    where = arena if (paths.ARENAS / arena).is_dir() else f"PATH/TO/{arena}"
    way = ["--profile", line["profile"], "--wire", line["wire"], *["--stream"] * line["stream"]]
    rerun = ["run", *who, "-a", where, f"--item={line['item']}", *way]
    rerun += ["--seed", str(folder.info["seed"])] * bool(folder.info["seed"])
    if folder.info["mode"] == "live":
        wires = {
            line["wire"],
            folder.items[arena, line["item"]].schedule.resume_wire or line["wire"],
        }
        rerun += live_options(folder.info, name, wires)
    trial = ["RUN", name, arena, line["item"], *way]
    commands = {"Run it again": rerun, "Show it in a terminal": ["show", *trial, "--full"]}
    if name != "agent":
        commands["Write a one-file reproduction"] = ["repro", *trial]
    return {label: f"python -m arena {shlex.join(words)}" for label, words in commands.items()}


@cache
def _is_locked(name: str, version: str) -> bool:
    return locked_entry(load_framework(paths.FRAMEWORKS / name)).version == version
