"""`arena diff`."""

import argparse

from arena.cli import HARNESS_ERROR, NOTHING_JUDGED
from arena.cli.ci import add_to_summary
from arena.compare.differences import compare
from arena.compare.snapshot import open_snapshot
from arena.errors import UsageError
from arena.report.differences import json_difference, markdown_difference, terminal_difference


def configure(parser: argparse.ArgumentParser) -> None:
    side = "a run folder, `latest` or a snapshot; add @VERSION to take one version of it"
    parser.add_argument("before", metavar="A", help=side)
    parser.add_argument("after", metavar="B", help="the same")
    parser.add_argument("--format", choices=("terminal", "markdown", "json"), default="terminal")
    parser.add_argument("--full", action="store_true", help="shorten no list and no diff")
    parser.epilog = (
        "Exit status: 0 nothing changed; 1 something did; 2 bad input, or no trial in common; "
        "3 a trial is an error, or a run is unfinished; 4 no trial was judged on both sides."
    )


def main(options: argparse.Namespace) -> int:
    difference = compare(open_snapshot(options.before), open_snapshot(options.after))
    if not difference.unfinished and not any(each.paired for each in difference.comparisons):
        raise UsageError(
            f"{options.before} and {options.after} have no trial in common; "
            "run the same framework, arenas, profile and wire on both sides"
        )
    page = markdown_difference(difference, options.full)
    add_to_summary(page)
    if options.format == "json":
        print(json_difference(difference))
    else:
        print(
            page if options.format == "markdown" else terminal_difference(difference, options.full)
        )
    if difference.errors or difference.unfinished:
        return HARNESS_ERROR
    return int(difference.changed) if difference.judged else NOTHING_JUDGED
