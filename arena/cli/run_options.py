"""The flags that become a RunOptions, which holds their defaults and checks their values."""

import argparse
from dataclasses import fields
from typing import Any

from arena.api.options import MAX_COST, MAX_TOKENS, TIME_SCALE, RunOptions

_Group = dict[str, dict[str, Any]]


def _many(dest: str, metavar: str, help: str) -> dict[str, Any]:
    return {"action": "append", "dest": dest, "metavar": metavar, "help": help}


def _one(kind: type, metavar: str, help: str) -> dict[str, Any]:
    return {"type": kind, "metavar": metavar, "help": help}


def _switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


_WHAT: _Group = {
    "-a --arena": _many("arenas", "NAME|DIR", "default: the core arenas"),
    "-f --framework": _many(
        "frameworks", "NAME[@VERSION]|DIR", "default: all but the large installs"
    ),
    "--agent": _one(str, "COMMAND", "an agent in any language, started for each trial"),
    "--env": _many("env", "NAME", "pass this variable to the agent; only its name is stored"),
    "--item": _many("items", "ID", "only these items; takes wildcards"),
    "--tag": _many("tags", "TAG", "only items with this tag, such as smoke"),
    "--profile": _many("profiles", "stock|tuned", "default: stock"),
    "--wire": _many("wires", "chat|responses|messages", "default: chat where it is spoken"),
    "--stream": _switch("stream the model's replies"),
    "--repeats": _one(int, "N", "default: 1"),
    "--seed": _one(int, "N", "for the tools' random values"),
    "--shard": _one(str, "I/N", "run the I-th of N parts"),
}
_HOW: _Group = {
    "-j --jobs": _one(int, "N", "trials at once; default: twice the cores. Use 1 for timing"),
    "--out": _one(str, "DIR", "default: a new folder in runs/"),
    "--junit": _one(str, "FILE", "also write JUnit XML"),
    "--resume": _switch("run only the trials that --out lacks"),
    "--strict": _switch("fail on any difference from expected.json"),
    "--expected": _one(str, "FILE", "known verdicts, in place of each framework's own"),
    "--cold": _switch("import the framework anew in every process"),
}
_LIVE: _Group = {
    "--mode": _one(str, "mock|live", "default: mock"),
    "--model": _many("model", "[WIRE=]NAME", "default: a small, current one"),
    "--base-url": _many("base_url", "[WIRE=]URL", "default: OpenAI and Anthropic"),
    "--api-key-env": _many(
        "api_key_env",
        "[WIRE=]VARIABLE",
        "where the key is; default: OPENAI_API_KEY and ANTHROPIC_API_KEY",
    ),
    "--max-cost": _one(float, "DOLLARS", f"needs the model's price; default: {MAX_COST:g}"),
    "--max-tokens": _one(
        int, "N", f"needed for a remote model with no price; default: {MAX_TOKENS}"
    ),
    "--prices": _one(str, "FILE", "prices to lay over the bundled table"),
    "--dry-run": _switch("estimate the cost from a mock run; send nothing"),
    "--time-scale": _one(
        float, "FACTOR", f"stretch every deadline; default: {TIME_SCALE:g} live, 1 mock"
    ),
    "--allow-code-execution": _switch(
        "include frameworks that run code which the live model wrote"
    ),
}


def add_run_options(parser: argparse.ArgumentParser) -> None:
    _add(parser, "what to run (lists may be repeated, use commas, or be `all`)", _WHAT)
    _add(parser, "how to run it", _HOW)
    _add(parser, "against a real model (see docs/live.md)", _LIVE)


def add_some_run_options(parser: argparse.ArgumentParser, *flags: str, **helped: str) -> None:
    """A keyword names a flag whose help differs from that of `run`."""
    group = {}
    for spellings, settings in (_WHAT | _HOW).items():
        flag = spellings.split()[-1]
        if flag in flags or flag[2:] in helped:
            group[spellings] = settings | {"help": helped.get(flag[2:], settings["help"])}
    _add(parser, "as for `arena run`", group)


def run_options(parsed: argparse.Namespace) -> RunOptions:
    names = {field.name for field in fields(RunOptions)}
    return RunOptions(**{name: value for name, value in vars(parsed).items() if name in names})


def _add(parser: argparse.ArgumentParser, title: str, flags: _Group) -> None:
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for spellings, settings in flags.items():
        group.add_argument(*spellings.split(), **settings)
