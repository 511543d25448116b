"""`arena snapshot`."""

import argparse
import re
from pathlib import Path

from arena.cli.selection import split_version
from arena.compare.snapshot import open_snapshot, snapshot_text
from arena.errors import UsageError
from arena.outputs import Kind, check_file, is_standard_output, replace_file
from arena.report.text import visible
from arena.run.folder import RunFolder

_OPENING = rb'\s*\{\s*"format":\s*\d+,\s*"mode":\s*"\w+",.*?"columns":\s*\[\s*"arena",\s*"item",'
_SNAPSHOT = Kind("a snapshot", re.compile(_OPENING, re.DOTALL).match)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run folder or `latest`; add @VERSION to take one version"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def main(options: argparse.Namespace) -> int:
    if options.out:
        check_file(options.out, _SNAPSHOT)
    snapshot = open_snapshot(options.run)
    place = options.run if Path(options.run).exists() else split_version(options.run)[0]
    if not Path(place).is_file():
        RunFolder.open(place).check_finished(whole=True)
    verdicts = [each for side in snapshot.sides.values() for each in side.verdicts.values()]
    if errors := verdicts.count("error"):
        raise UsageError(
            f"{options.run}: {errors} of its trials are errors, which would guard nothing; "
            "mend their cause and run again"
        )
    if not {"pass", "fail"} & set(verdicts):
        raise UsageError(
            f"{options.run}: no trial was judged, so it would guard nothing; "
            "run items that the subject supports"
        )
    if options.out and not is_standard_output(options.out):
        replace_file(options.out, snapshot_text(snapshot), _SNAPSHOT)
        print(f"Wrote {len(verdicts)} trials to {visible(options.out)}")
    else:
        print(snapshot_text(snapshot), end="")
    return 0
