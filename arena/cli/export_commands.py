"""The commands that make something of a stored run."""

import shlex
from pathlib import Path

from arena import paths
from arena.api.exports import write_charts, write_replay
from arena.api.results import save_scorecard
from arena.cli import Parser, say, warn
from arena.errors import UsageError
from arena.invocation import program
from arena.report.run_site import run_site
from arena.report.shipped_site import shipped_site
from arena.report.text import counted
from arena.report.website import write_website
from arena.repro.reproduction import can_reproduce
from arena.run.folder import RUN, RunFolder
from arena.run.publish import publish

_SHIPPED = Path("arena-report")


def chart_command(parser: Parser) -> int:
    _add_run_and_out(parser, "the latest in runs/", "RUN/charts")
    run = RunFolder.open((given := parser.parse()).run)
    say(*write_charts(run, given.out or run.path / "charts"))
    return 0


def report_command(parser: Parser) -> int:
    _add_run_and_out(parser, "the latest in runs/, else --shipped", f"RUN/report, or {_SHIPPED}")
    parser.add_argument("--shipped", action="store_true", help="the results that come with Arena")
    given = parser.parse()
    if given.shipped and given.run:
        raise UsageError(f"--shipped: it takes no run; leave out it or {given.run}")
    if given.shipped or (given.run is None and not any(paths.RUNS.glob(f"*/{RUN}"))):
        warn("These are the results that come with Arena, and no run of yours.")
        say(write_website(shipped_site(), given.out or _SHIPPED))
    else:
        run = RunFolder.open(given.run)
        say(write_website(run_site(run, can_reproduce), given.out or run.path / "report"))
    return 0


def publish_command(parser: Parser) -> int:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a live run; default: the latest")
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"default: {paths.RESULTS}")
    parser.add_argument("--name", help="of the new folder in DIR; default: the date and the model")
    note = "a paragraph for the top of the scorecard; may be repeated"
    parser.add_argument("--note", action="append", default=[], metavar="TEXT", help=note)
    given = parser.parse()
    copy = publish(RunFolder.open(given.run), given.out or paths.RESULTS, given.name, given.note)
    save_scorecard(copy)
    say(f"Published {copy.path / 'scorecard.md'}")
    return 0


def script_command(parser: Parser) -> int:
    parser.add_argument("run", metavar="RUN", help="a live run, or `latest`")
    parser.add_argument(
        "-a", "--arena", metavar="NAME|DIR", help="needed unless the run had one bundled arena"
    )
    parser.add_argument(
        "-f", "--framework", help="whose trials to take; default: baseline's, else any other's"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new arena")
    given = parser.parse()
    count = write_replay(RunFolder.open(given.run), given.arena, given.framework, given.out, warn)
    replay = f"{program()} run -a {shlex.quote(str(given.out))}"
    say(f"Wrote {counted(count, 'item')}. Replay with: {replay}")
    return 0


def _add_run_and_out(parser: Parser, run: str, out: str) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help=f"default: {run}")
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"default: {out}")
