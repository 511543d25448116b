"""`arena publish`."""

import argparse
from pathlib import Path

from arena import paths
from arena.errors import UsageError
from arena.report.live import write_statistics
from arena.report.scorecard import scorecard
from arena.report.tables import write_scorecard
from arena.report.text import visible
from arena.run.folder import RunFolder
from arena.run.publish import check_publishable, copy_run, name_models, usual_name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a live run; default: the latest")
    parser.add_argument(
        "--out", type=Path, default=paths.RESULTS, metavar="DIR", help="default: results"
    )
    parser.add_argument("--name", help="of the new folder in DIR; default: the date and the model")
    parser.add_argument(
        "--note",
        action="append",
        default=[],
        metavar="TEXT",
        help="a paragraph for the top of the scorecard; may be repeated",
    )


def main(options: argparse.Namespace) -> int:
    run = RunFolder.open(options.run)
    check_publishable(run)
    name_models(run)
    name = options.name or usual_name(run)
    if Path(name).name != name or name == "..":
        raise UsageError(f"--name {name!r}: not a plain name; give the parent folder as --out")
    copy = copy_run(run, options.out / name, options.note)
    write_scorecard(copy.path, copy.info, scorecard(copy.info, copy.trials()))
    write_statistics(copy)
    print(f"Published {visible(copy.path / 'scorecard.md')}")
    return 0
