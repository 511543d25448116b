"""The commands that run, show and reproduce a stored trial."""

import shlex
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from arena import paths
from arena.model.prices import Price, load_prices
from arena.run.folder import RunFolder, TrialRecord
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import load_framework


def trial_commands(folder: RunFolder, line: TrialRecord) -> dict[str, str]:
    """Folders of the user's own are not recorded, so a placeholder stands for each."""
    name, arena = line["framework"], line["arena"]
    who = ["-f", name if (paths.FRAMEWORKS / name).is_dir() else f"PATH/TO/{name}"]
    if name == "agent":
        who = ["--agent", "COMMAND"]
    elif folder.items[arena, line["item"]].replay:
        who = []
    elif (paths.FRAMEWORKS / name).is_dir() and not _is_locked(name, line["version"]):
        who = ["-f", f"{name}@{line['version']}"]
    where = arena if (paths.ARENAS / arena).is_dir() else f"PATH/TO/{arena}"
    way = ["--profile", line["profile"], "--wire", line["wire"], *["--stream"] * line["stream"]]
    rerun = ["run", *who, "-a", where, f"--item={line['item']}", *way]
    rerun += ["--upgrade-from", line["upgrade_from"]] if "upgrade_from" in line else []
    rerun += ["--seed", str(folder.info["seed"])] * bool(folder.info["seed"])
    if folder.info["mode"] == "live":
        resume_wire = folder.items[arena, line["item"]].schedule.resume_wire
        rerun += _live_options(folder.info, name, {line["wire"], resume_wire or line["wire"]})
    trial = ["RUN", name, arena, line["item"], *way]
    commands = {"Run it again": rerun, "Show it in a terminal": ["show", *trial, "--full"]}
    if who and name != "agent" and "upgrade_from" not in line:
        commands["Write a one-file reproduction"] = ["repro", *trial]
    return {label: f"python -m arena {shlex.join(words)}" for label, words in commands.items()}


@cache
def _is_locked(name: str, version: str) -> bool:
    return locked_entry(load_framework(paths.FRAMEWORKS / name)).version == version


def _live_options(info: dict[str, Any], framework: str, wires: set[str]) -> list[str]:
    """They put it to the same model again, under the same limits."""
    live = info.get("live", {})
    models = {wire: info["models"][wire] for wire in sorted(wires)}
    urls = {w: _without_credentials(u) for w, u in live.get("base_urls", {}).items() if w in wires}
    keys = {w: name for w, name in live.get("key_variables", {}).items() if w in wires}
    words = ["--mode", "live"]
    for option, values in (("--model", models), ("--base-url", urls), ("--api-key-env", keys)):
        for wire, value in values.items():
            words += [option, value if len(wires) == 1 else f"{wire}={value}"]
    if live:
        words += _limits(live, set(models.values()))
        words += ["--time-scale", f"{live['time_scale']:g}"]
    manifests = (each["manifest"] for each in info["frameworks"] if each["name"] == framework)
    return words + ["--allow-code-execution"] * any(m.get("executes_code") for m in manifests)


def _limits(live: dict[str, Any], models: set[str]) -> list[str]:
    used = {name: Price(**price) for name, price in live["prices"].items() if name in models}
    chosen, bundled = live.get("caps_chosen", ("dollars", "tokens")), load_prices()
    words = []
    if any(bundled.get(name) != price for name, price in used.items()):
        words += ["--prices", "PATH/TO/prices.toml"]
    if "dollars" in chosen and used.keys() == models:
        words += ["--max-cost", f"{live['cap']['dollars']:g}"]
    if "tokens" in chosen:
        words += ["--max-tokens", str(live["cap"]["tokens"])]
    return words


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
