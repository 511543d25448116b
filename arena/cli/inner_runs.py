"""The runs that `bisect` and `refresh` make on their way."""

import argparse
from collections.abc import Callable
from pathlib import Path

from arena.cli import run_command
from arena.cli.options import positive
from arena.cli.selection import make_plan
from arena.run.plan import Plan
from arena.subjects.manifest import Framework

_PASSED_ON = ("arena", "item", "profile", "wire", "stream", "repeats")


def add_run_options(parser: argparse.ArgumentParser, arenas: str, profiles: str) -> None:
    group = parser.add_argument_group("as for `arena run`")
    group.add_argument("-a", "--arena", action="append", metavar="NAME|DIR", help=arenas)
    group.add_argument("--item", action="append", metavar="ID")
    group.add_argument("--profile", action="append", metavar="stock|tuned", help=profiles)
    group.add_argument("--wire", action="append", metavar="chat|responses|messages")
    group.add_argument("--stream", action="store_true")
    group.add_argument("--repeats", type=positive(int), default=1, metavar="N")
    group.add_argument("-j", "--jobs", type=positive(int), metavar="N")
    group.add_argument(
        "--out", type=Path, metavar="DIR", help="holds a folder for each run; default: runs/"
    )


def plan_for(framework: Framework, options: argparse.Namespace, say: Callable[[str], None]) -> Plan:
    """Of the locked version, over all arenas unless the options name some."""
    parser = argparse.ArgumentParser()
    run_command.configure(parser)
    chosen = parser.parse_args([])
    vars(chosen).update({name: getattr(options, name) for name in _PASSED_ON})
    chosen.framework, chosen.arena = [str(framework.own_folder)], options.arena or ["all"]
    return make_plan(chosen, say)
