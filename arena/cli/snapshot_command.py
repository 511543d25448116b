"""`arena snapshot`."""

import argparse
from pathlib import Path

from arena.cli.ci import check_writable, write_file
from arena.compare.snapshot import open_snapshot, snapshot_text
from arena.errors import UsageError
from arena.report.text import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run folder or `latest`; add @VERSION to take one version"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def main(options: argparse.Namespace) -> int:
    if options.out:
        check_writable(options.out, "--out")
    snapshot = open_snapshot(options.run)
    verdicts = [seen["verdict"] for s in snapshot.sides.values() for seen in s.trials.values()]
    if errors := verdicts.count("error"):
        raise UsageError(
            f"{options.run}: {errors} of its trials are errors, which would guard nothing; "
            "mend their cause and run again"
        )
    if options.out:
        write_file(options.out, snapshot_text(snapshot).encode())
        print(f"Wrote {len(verdicts)} trials to {visible(options.out)}")
    else:
        print(snapshot_text(snapshot), end="")
    return 0
