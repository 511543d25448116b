"""`arena merge`."""

import argparse
from pathlib import Path

from arena.cli.verdicts import conclude
from arena.run.folder import RunFolder
from arena.run.merge import merge


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="every shard of one plan")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True)
    parser.add_argument("--strict", action="store_true", help="as for `arena run`")


def main(options: argparse.Namespace) -> int:
    merged = merge([RunFolder.open(run) for run in options.runs], options.out)
    return conclude(merged, options.strict)
