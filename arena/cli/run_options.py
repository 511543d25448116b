"""The flags that become a RunOptions, which gives their types and defaults and checks them."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, get_args, get_origin

from arena.adapter.task import WIRES
from arena.api.options import MAX_COST, MAX_TOKENS, TIME_SCALE, RunOptions, flag_of

_TYPES = {field.name: field.type for field in fields(RunOptions)}
_SHORT = {"arenas": ["-a"], "frameworks": ["-f"], "jobs": ["-j"]}
_WHAT = {
    "arenas": ("NAME|DIR", "default: the core arenas, less the items tagged extended"),
    "frameworks": ("NAME[@VERSION]|DIR", "default: all but the large installs"),
    "agent": ("COMMAND", "an agent in any language, started for each trial"),
    "app": ("COMMAND", "for a recorded arena: run this in place of the recorded command"),
    "env": ("NAME", "pass this variable to the agent or app; only its name is stored"),
    "items": ("ID", "only these items; takes wildcards"),
    "tags": ("TAG", "only items with this tag, such as smoke"),
    "profiles": ("stock|tuned", "or stock+ID, for one tuned setting alone; default: stock"),
    "wires": ("WIRE", f"{', '.join(WIRES)}; default: each framework's own"),
    "like": ("SNAPSHOT", "only its trials, on its wires and under its models' names"),
    "upgrade_from": ("VERSION", "run each trial's first leg on this release of the framework"),
    "stream": ("", "stream the model's replies"),
    "repeats": ("N", "default: 1"),
    "seed": ("N", "for the tools' random values"),
    "shard": ("I/N", "run the I-th of N parts"),
}
_HOW = {
    "jobs": ("N", "trials at once; default: twice the cores. Use 1 for timing"),
    "out": ("DIR", "default: a new folder in runs/"),
    "junit": ("FILE", "also write JUnit XML"),
    "resume": ("", "run only the trials that --out lacks"),
    "strict": ("", "fail on any difference from expected.json"),
    "expected": ("FILE", "known verdicts, in place of each framework's own"),
    "cold": ("", "import the framework anew in every process"),
}
_LIVE = {
    "mode": ("mock|live", "default: mock"),
    "model": ("[WIRE=]NAME", "default: a small, current one"),
    "base_url": ("[WIRE=]URL", "default: each wire's own provider"),
    "api_key_env": (
        "[WIRE=]VARIABLE",
        "where the key is; default: the provider's usual variable, such as OPENAI_API_KEY",
    ),
    "max_cost": ("DOLLARS", f"needs the model's price; default: {MAX_COST:g}"),
    "max_tokens": ("N", f"needed for a remote model with no price; default: {MAX_TOKENS}"),
    "prices": ("FILE", "prices to lay over the bundled table"),
    "dry_run": ("", "estimate the cost from a mock run; send nothing"),
    "time_scale": ("FACTOR", f"stretch every deadline; default: {TIME_SCALE:g} live, 1 mock"),
    "allow_code_execution": ("", "include frameworks that run code which the live model wrote"),
}


def add_run_options(parser: argparse.ArgumentParser) -> None:
    _add(parser, "what to run (lists may be repeated, use commas, or be `all`)", _WHAT)
    _add(parser, "how to run it", _HOW)
    _add(parser, "against a real model (see docs/live.md)", _LIVE)


def add_some_run_options(parser: argparse.ArgumentParser, *names: str, **helps: str) -> None:
    """A keyword names one whose help differs from that of `run`."""
    chosen = {
        name: (metavar, helps.get(name, text))
        for name, (metavar, text) in (_WHAT | _HOW | _LIVE).items()
        if name in (*names, *helps)
    }
    _add(parser, "as for `arena run`", chosen)


def run_options(given: argparse.Namespace) -> RunOptions:
    return RunOptions(**{name: value for name, value in vars(given).items() if name in _TYPES})


def _add(parser: argparse.ArgumentParser, title: str, options: dict[str, tuple[str, str]]) -> None:
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name, (metavar, text) in options.items():
        reading = _reading(_TYPES[name], metavar)
        group.add_argument(*_SHORT.get(name, ()), flag_of(name), dest=name, help=text, **reading)


def _reading(kind: Any, metavar: str) -> dict[str, Any]:
    if kind is bool:
        return {"action": "store_true"}
    if get_origin(kind) is Sequence:
        return {"action": "append", "metavar": metavar}
    first = next(iter(get_args(kind)), kind)
    return {"type": first if first in (int, float) else str, "metavar": metavar}
