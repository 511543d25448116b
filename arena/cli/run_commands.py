"""The commands that end in a scorecard."""

import shlex
from collections import Counter
from pathlib import Path

from arena.api.options import RunOptions, as_path, comma_list
from arena.api.results import Run, save_scorecard
from arena.api.running import dry_run, execute, load_arena
from arena.cli import Parser, say, warn
from arena.cli.ci import add_run_to_summary
from arena.cli.lookup import way_of
from arena.cli.progress import terminal_progress
from arena.cli.run_options import add_run_options, add_some_run_options, run_options
from arena.errors import HARNESS_ERROR
from arena.report.causes import causes, limits
from arena.report.scorecard import passed_by_stopping
from arena.report.text import shortened
from arena.run.description import unchecked
from arena.run.expectations import surprise
from arena.run.folder import RunFolder, TrialRecord
from arena.run.interruption import Interrupter
from arena.run.merge import merge
from arena.run.rescore import rescore
from arena.subjects.entry import APP

_MOST_LISTED = 40


def run_command(parser: Parser) -> int:
    add_run_options(parser)
    options = run_options(parser.parse())
    if options.dry_run:
        return _estimate(options)
    with terminal_progress() as progress:
        folder, stop = execute(options, progress, Interrupter())
    add_run_to_summary(folder, options.strict)
    status = _conclude(folder, options.strict)
    if isinstance(stop, KeyboardInterrupt):
        warn(stop)
    if stop:
        raise stop
    return status


def merge_command(parser: Parser) -> int:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="every shard of one plan")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True)
    parser.add_argument("--strict", action="store_true", help="as for `arena run`")
    given = parser.parse()
    shards = [RunFolder.open(run) for run in given.runs]
    merged = merge(shards, given.out)
    if len(shards) > 1 and (note := unchecked([shard.info for shard in shards])):
        warn(f"warning: {note}")
    return _conclude(merged, given.strict)


def rescore_command(parser: Parser) -> int:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest")
    checks = "judge by this arena's present checks; default: by those stored with the run"
    add_some_run_options(parser, "out", "expected", "strict", arenas=checks)
    given = parser.parse()
    original, options = RunFolder.open(given.run), run_options(given)
    arenas = [load_arena(name) for name in comma_list(options.arenas)]
    folder, changed = rescore(
        original, arenas, as_path(options.expected), as_path(options.out), say
    )
    status = _conclude(folder, options.strict)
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
        say(f"{found.errors} trials ended in error and are not counted; run them in mock mode.")
    return HARNESS_ERROR if found.errors else 0


def _conclude(folder: RunFolder, strict: bool) -> int:
    """Prints the scorecard and what was not expected. Returns the exit status."""
    print(save_scorecard(folder), end="\n\n")
    names = Counter(each["name"] for each in folder.info["frameworks"])

    def who(line: TrialRecord) -> str:
        name = line["framework"]
        return f"{name}@{line['version']}" if names[name] > 1 else str(name)

    errors: Counter[tuple[str, str]] = Counter()
    listed: list[str] = []
    replayed: list[TrialRecord] = []
    as_expected: Counter[str] = Counter()
    surprises, stopped, judged, example = 0, 0, 0, None
    for line in folder.trials():
        judged += line["verdict"] in ("pass", "fail")
        if line["verdict"] == "error":
            errors[who(line), shortened(line["reason"], 700)] += 1
        elif how := surprise(line, strict):
            surprises += 1
            if line["framework"] == APP and line["verdict"] == "fail":
                replayed.append(line)
            elif len(listed) < _MOST_LISTED:
                where = f"{line['arena']} {line['item']} ({way_of(line)})"
                listed.append(f"{who(line)} {where} {how}: {shortened(line['reason'], 300)}")
            example = line if surprises == 1 else example
        else:
            as_expected[line["verdict"]] += 1
            stopped += passed_by_stopping(line)
            example = example or (line if line["verdict"] == "fail" else None)
    for (framework, reason), count in errors.most_common(_MOST_LISTED):
        say(f"error in {count} of {framework}'s trials: {reason}")
    say(*(text.rstrip(": ") for text in listed))
    if more := surprises - len(listed) - len(replayed):
        say(f"... and {more} more")
    if APP in names:
        say(*causes(folder, replayed), *limits(folder))
    total, planned = as_expected.total() + surprises + errors.total(), folder.info["plan"]["trials"]
    if planned and not judged:
        say("No trial was judged pass or fail, so nothing was tested.")
    say(
        f"{total} of {planned} trials: "
        f"{as_expected['pass']} passed{f' ({stopped} by a stop)' * bool(stopped)}, "
        f"{as_expected['fail']} known failures, {surprises} not as expected, "
        f"{as_expected['unsupported']} unsupported, {errors.total()} errors, "
        f"{planned - total} not run. Saved in {folder.path}"
    )
    if example:
        words = ["show", str(folder.path), who(example), example["arena"], example["item"]]
        say(f"To see why one failed: python -m arena {shlex.join(words)}")
    return Run(folder, strict).exit_status
