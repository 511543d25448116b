"""The commands that compare runs."""

import shlex
from pathlib import Path

from arena.cli import Parser, say
from arena.cli.ci import add_to_summary
from arena.compare.differences import compare, profiles_to_pair
from arena.compare.snapshot import Snapshot, open_snapshot, snapshot_text
from arena.errors import HARNESS_ERROR, NOTHING_JUDGED, UsageError
from arena.invocation import program
from arena.outputs import check_file, is_standard_output, replace_file
from arena.report.differences import json_difference, markdown_difference, terminal_difference
from arena.report.text import counted
from arena.upgrades.guards import SNAPSHOT, guarding_snapshot


def diff_command(parser: Parser) -> int:
    side = "a run folder, `latest` or a snapshot; add @VERSION or :PROFILE to take only that"
    parser.add_argument("before", metavar="A", help=side)
    parser.add_argument(
        "after", metavar="B", help="the same. A:stock B:tuned compares two profiles"
    )
    parser.add_argument("--format", choices=("terminal", "markdown", "json"), default="terminal")
    parser.add_argument("--full", action="store_true", help="shorten no list and no diff")
    parser.epilog = (
        "Exit status: 0 nothing changed; 1 something did; 2 bad input, or no trial in common; "
        "3 a trial is an error, or a run is unfinished; 4 no trial was judged on both sides."
    )
    given = parser.parse()
    before, after = open_snapshot(given.before), open_snapshot(given.after)
    difference = compare(before, after)
    if not difference.unfinished and not any(each.paired for each in difference.comparisons):
        cure = _how_to_pair((given.before, given.after), (before, after))
        raise UsageError(f"{given.before} and {given.after} have no trial in common; {cure}")
    page = markdown_difference(difference, given.full)
    add_to_summary(page)
    if given.format == "json":
        print(json_difference(difference))
    else:
        print(page if given.format == "markdown" else terminal_difference(difference, given.full))
    if difference.errors or difference.unfinished:
        return HARNESS_ERROR
    return int(difference.changed) if difference.judged else NOTHING_JUDGED


def _how_to_pair(names: tuple[str, str], sides: tuple[Snapshot, Snapshot]) -> str:
    if profiles := profiles_to_pair(*sides):
        words = (
            name if side.profile else f"{name}:{profile}"
            for name, side, profile in zip(names, sides, profiles, strict=True)
        )
        return (
            f"to compare the profile {profiles[0]} with {profiles[1]}, name both: "
            f"`{program()} diff {shlex.join(words)}`"
        )
    return (
        "run the same framework, arenas, profile and wire on both sides; "
        f"`arena run --like {names[0]}` keeps its wires"
    )


def snapshot_command(parser: Parser) -> int:
    parser.add_argument(
        "run", metavar="RUN", help="a run folder or `latest`; add @VERSION or :PROFILE for a part"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    given = parser.parse()
    if given.out:
        check_file(given.out, SNAPSHOT)
    snapshot = guarding_snapshot(given.run)
    if given.out and not is_standard_output(given.out):
        replace_file(given.out, snapshot_text(snapshot), SNAPSHOT)
        count = sum(len(side.verdicts) for side in snapshot.sides.values())
        say(f"Wrote {counted(count, 'trial')} to {given.out}")
    else:
        print(snapshot_text(snapshot), end="")
    return 0
