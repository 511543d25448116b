"""The commands that make runs of their own, on other releases."""

from dataclasses import replace
from functools import partial

from arena.api.options import as_path
from arena.api.selection import plan_for
from arena.cli import Parser, say
from arena.cli.ci import add_to_summary
from arena.cli.progress import terminal_progress
from arena.cli.run_options import add_some_run_options, run_options
from arena.errors import HARNESS_ERROR
from arena.report.differences import markdown_difference, terminal_difference
from arena.report.text import markdown
from arena.subjects.frameworks import find_framework, load_framework
from arena.upgrades.bisect import WrongEnd, bisect
from arena.upgrades.refresh import EXPECTED, Refresh

_SHARED = ("items", "wires", "stream", "repeats", "jobs")
_OUT = "holds a folder for each run; default: runs/"
_tell = partial(print, flush=True)


def bisect_command(parser: Parser) -> int:
    parser.add_argument("framework", metavar="FRAMEWORK", help="a name or a folder")
    parser.add_argument("--good", required=True, metavar="VERSION", help="where the item passes")
    parser.add_argument(
        "--bad", required=True, metavar="VERSION", help="where it fails: later or earlier"
    )
    arena = "default: the one that has the item"
    add_some_run_options(parser, *_SHARED, "profiles", arenas=arena, out=_OUT)
    given = parser.parse()
    options, ends = run_options(given), (given.good, given.bad)
    with terminal_progress() as progress:
        plan = plan_for(options, progress.say, load_framework(find_framework(given.framework)))
        found = bisect(plan, ends, as_path(options.out), options.jobs, progress, _tell)
    if isinstance(found, WrongEnd):
        say(found.sentence)
        return HARNESS_ERROR if found.verdict == "error" else 1
    print(f"\n{terminal_difference(found.difference)}\n")
    say(found.sentence)
    add_to_summary(f"**{markdown(found.sentence)}**\n\n{markdown_difference(found.difference)}")
    return int(not found.certain)


def refresh_command(parser: Parser) -> int:
    parser.add_argument("framework", metavar="NAME[@VERSION]|DIR", help="default version: latest")
    taken = "take the lock and verdicts of this run, and run nothing; may be repeated"
    parser.add_argument("--from", dest="runs", action="append", metavar="RUN", help=taken)
    parser.add_argument(
        "--against", metavar="RUN|SNAPSHOT", help="compare with this, and do not run the old lock"
    )
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--keep-lock", action="store_true", help=f"change only {EXPECTED}")
    only.add_argument("--lock-only", action="store_true", help="change only the lock; run nothing")
    add_some_run_options(
        parser, *_SHARED, arenas="default: all", profiles="default: both", out=_OUT
    )
    given = parser.parse()
    options = run_options(given)
    options = replace(options, profiles=options.profiles or ["all"])
    with terminal_progress() as progress:
        plan, out = partial(plan_for, options, progress.say), as_path(options.out)
        refresh = Refresh(
            plan, out, options.jobs, progress, _tell, given.keep_lock, given.lock_only
        )
        return refresh.renew(given.framework, given.runs or (), given.against)
