"""The commands that end in a scorecard."""

from pathlib import Path

from arena.api.options import RunOptions, as_path, comma_list
from arena.api.results import Run, save_scorecard
from arena.api.running import dry_run, execute, load_arena
from arena.cli import Parser, say, warn
from arena.cli.ci import add_run_to_summary
from arena.cli.progress import terminal_progress
from arena.cli.run_options import add_run_options, add_some_run_options, run_options
from arena.errors import HARNESS_ERROR
from arena.report.conclusion import Conclusion
from arena.report.details import details
from arena.report.terminal import Screen
from arena.report.text import counted, shortened
from arena.run.description import unchecked
from arena.run.folder import RunFolder
from arena.run.interruption import Interrupter
from arena.run.merge import merge
from arena.run.rescore import rescore

_MOST_LISTED = 40


def run_command(parser: Parser) -> int:
    add_run_options(parser)
    _add_details(parser)
    options = run_options(given := parser.parse())
    if options.dry_run:
        return _estimate(options)
    with terminal_progress() as progress:
        folder, stop = execute(options, progress, Interrupter())
    add_run_to_summary(folder, options.strict)
    status = _conclude(folder, options.strict, given.details)
    if isinstance(stop, KeyboardInterrupt):
        warn(stop)
    if stop:
        raise stop
    return status


def merge_command(parser: Parser) -> int:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="every shard of one plan")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True)
    parser.add_argument("--strict", action="store_true", help="as for `arena run`")
    _add_details(parser)
    given = parser.parse()
    shards = [RunFolder.open(run) for run in given.runs]
    merged = merge(shards, given.out)
    if len(shards) > 1 and (note := unchecked([shard.info for shard in shards])):
        warn(f"warning: {note}")
    return _conclude(merged, given.strict, given.details)


def rescore_command(parser: Parser) -> int:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest")
    checks = "judge by this arena's present checks; default: by those stored with the run"
    add_some_run_options(parser, "out", "expected", "strict", arenas=checks)
    _add_details(parser)
    given = parser.parse()
    original, options = RunFolder.open(given.run), run_options(given)
    arenas = [load_arena(name) for name in comma_list(options.arenas)]
    folder, changed = rescore(
        original, arenas, as_path(options.expected), as_path(options.out), say
    )
    status = _conclude(folder, options.strict, given.details)
    say("", f"Verdicts that changed: {len(changed)}. {original.path} is as it was.")
    for line in changed[:_MOST_LISTED]:
        who = " ".join(str(line[key]) for key in ("framework", "arena", "item", "profile", "wire"))
        reason = line["reason"] and f": {line['reason']}"
        print(shortened(f"  {who}: {line['verdict_before']} -> {line['verdict']}{reason}", 300))
    return status


def _estimate(options: RunOptions) -> int:
    with terminal_progress() as progress:
        found = dry_run(options, progress, Interrupter())
    cost = "an unknown cost" if found.dollars is None else f"${found.dollars:.4f}"
    say(f"About {found.requests:,} requests and {found.tokens:,} tokens, at {cost}.")
    say("A real model may take more turns, write more and reason, so take this as a floor.")
    say(*found.warnings)
    if found.errors:
        left_out = counted(found.errors, "trial")
        say(f"This leaves out {left_out} that ended in error. A run in mock mode shows why.")
    return HARNESS_ERROR if found.errors else 0


def _add_details(parser: Parser) -> None:
    everything = "end on every figure, and on each trial that was not as expected"
    parser.add_argument("--details", action="store_true", help=everything)


def _conclude(folder: RunFolder, strict: bool, in_detail: bool) -> int:
    """Returns the exit status."""
    rows, screen = save_scorecard(folder), Screen.of_standard_output()
    if in_detail:
        print(*details(folder, rows, strict, screen), sep="\n")
    else:
        print(*Conclusion(folder, rows, strict, screen).lines(), sep="\n")
    return Run(folder, strict).exit_status
