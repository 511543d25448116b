"""`arena report`."""

import argparse
from pathlib import Path

from arena.report.text import visible
from arena.report.website import write_website
from arena.run.folder import RunFolder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest in runs/")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: RUN/report")


def main(options: argparse.Namespace) -> int:
    folder = RunFolder.open(options.run)
    print(visible(write_website(folder, options.out or folder.path / "report")))
    return 0
