"""The commands that run, show and reproduce a stored trial."""

import os
import shlex
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from arena import paths
from arena.explore.summary import FOUND, SUMMARY
from arena.invocation import program
from arena.model.prices import Price, load_prices
from arena.run.description import is_agent
from arena.run.folder import RunFolder, TrialRecord
from arena.subjects.credentials import MASK
from arena.subjects.entry import APP, locked_entry
from arena.subjects.frameworks import load_framework

_UNKNOWN = "PATH/TO"


class Offer(NamedTuple):
    label: str
    command: str
    whole: bool = True
    """If not, it has a path or a secret that the run did not record, for the reader to fill in."""


def trial_commands(folder: RunFolder, line: TrialRecord, reproducible: bool) -> list[Offer]:
    """They are for the folder that the report is made in."""
    info, name = folder.info, line["framework"]
    alike = [each for each in info["frameworks"] if each["name"] == name]
    described = next(each for each in alike if each["version"] == line["version"])
    rerun = ["run", *_subject(described, info), "-a", _arena(folder, line["arena"]), *_trial(line)]
    rerun += ["--upgrade-from", line["upgrade_from"]] if "upgrade_from" in line else []
    rerun += ["--seed", str(info["seed"])] * bool(info["seed"])
    rerun += ["--repeats", str(line["repeat"])] * (line["repeat"] > 1)
    if info["mode"] == "live":
        resume_wire = folder.items[line["arena"], line["item"]].schedule.resume_wire
        rerun += _live_options(info, name, {line["wire"], resume_wire or line["wire"]})
    who = f"{name}@{line['version']}" if len(alike) > 1 else name
    named = [os.path.relpath(folder.path), who, line["arena"], line["item"]]
    options = _way(line) + ["--repeat", str(line["repeat"])] * (info["plan"]["repeats"] > 1)

    def on_it(command: str, *more: str) -> str:
        dashed = any(word.startswith("-") for word in named)
        return _spelt(
            [command, *options, *more, "--", *named]
            if dashed
            else [command, *named, *options, *more]
        )

    whole = not any(_UNKNOWN in word or MASK in word for word in rerun)
    offers = [Offer("Run it again", _spelt(rerun), whole)]
    offers.append(Offer("Show it in a terminal", on_it("show", "--full")))
    return offers + [Offer("Write a one-file reproduction", on_it("repro"))] * reproducible


def shipped_commands(line: TrialRecord) -> list[Offer]:
    name, arena = line["framework"], line["arena"]
    shown = ["show", "latest", name, arena, line["item"], "--full"]
    return [
        Offer("Run it yourself", _spelt(["run", "-f", name, "-a", arena, *_trial(line)])),
        Offer("Then show it in a terminal", _spelt(shown)),
    ]


def _spelt(words: list[str]) -> str:
    return f"{program()} {shlex.join(words)}"


def _way(line: TrialRecord) -> list[str]:
    return ["--profile", line["profile"], "--wire", line["wire"], *["--stream"] * line["stream"]]


def _trial(line: TrialRecord) -> list[str]:
    return [f"--item={line['item']}", *_way(line)]


def _subject(described: dict[str, Any], info: dict[str, Any]) -> list[str]:
    name, version, title = described["name"], described["version"], described["manifest"]["title"]
    passed = [
        word for each in described.get("identity", {}).get("env", ()) for word in ("--env", each)
    ]
    if is_agent(described):
        return ["--agent", title, *passed]
    if (name, version) == (APP, ""):
        return ["--app", title] * (len(info["arenas"]) == 1 and MASK not in title) + passed
    if "folder" in described or not (paths.FRAMEWORKS / name).is_dir():
        return ["-f", _own(described)]
    return ["-f", name if _is_locked(name, version) else f"{name}@{version}"]


def _arena(folder: RunFolder, name: str) -> str:
    described = next(each for each in folder.info["arenas"] if each["name"] == name)
    if name == FOUND and (folder.path / SUMMARY).is_file():
        return os.path.join(".", os.path.relpath(folder.path / FOUND))
    if "folder" in described or not (paths.ARENAS / name).is_dir():
        return _own(described)
    return "bundled:" * os.path.isdir(name) + name


def _own(described: dict[str, Any]) -> str:
    """A run records such a folder only if it was below the working one."""
    place = described.get("folder")
    return f"./{place}" if place else f"{_UNKNOWN}/{described['name']}"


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
        words += ["--prices", f"{_UNKNOWN}/prices.toml"]
    if "dollars" in chosen and used.keys() == models:
        words += ["--max-cost", f"{live['cap']['dollars']:g}"]
    if "tokens" in chosen:
        words += ["--max-tokens", str(live["cap"]["tokens"])]
    return words


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
