"""`arena merge`."""

import argparse
import sys
from pathlib import Path

from arena.cli.verdicts import conclude
from arena.report.text import visible
from arena.run.description import unchecked
from arena.run.folder import RunFolder
from arena.run.merge import merge


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="every shard of one plan")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True)
    parser.add_argument("--strict", action="store_true", help="as for `arena run`")


def main(options: argparse.Namespace) -> int:
    shards = [RunFolder.open(run) for run in options.runs]
    merged = merge(shards, options.out)
    if len(shards) > 1 and (note := unchecked([shard.info for shard in shards])):
        print(visible(f"warning: {note}"), file=sys.stderr)
    return conclude(merged, options.strict)
