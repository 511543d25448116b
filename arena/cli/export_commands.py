"""The commands that make something of a stored run."""

from pathlib import Path

from arena import paths
from arena.api.exports import write_charts, write_replay
from arena.api.results import save_scorecard
from arena.cli import Parser, say, warn
from arena.report.website import write_website
from arena.run.folder import RunFolder
from arena.run.publish import publish


def chart_command(parser: Parser) -> int:
    say(*write_charts(*_run_and_out(parser, "charts")))
    return 0


def report_command(parser: Parser) -> int:
    say(write_website(*_run_and_out(parser, "report")))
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
    say(f"Wrote {count} items. Replay them with: arena run -a {given.out}")
    return 0


def _run_and_out(parser: Parser, usual: str) -> tuple[RunFolder, Path]:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest in runs/")
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"default: RUN/{usual}")
    given = parser.parse()
    run = RunFolder.open(given.run)
    return run, given.out or run.path / usual
