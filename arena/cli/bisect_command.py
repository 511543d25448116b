"""`arena bisect`."""

import argparse
from dataclasses import replace

from arena.cli import HARNESS_ERROR
from arena.cli.ci import add_to_summary
from arena.cli.inner_runs import add_run_options, plan_for
from arena.cli.progress import Progress
from arena.cli.run_command import run_quietly
from arena.compare.bisection import find_turn
from arena.compare.differences import compare
from arena.compare.snapshot import snapshot_of
from arena.errors import UsageError
from arena.report.differences import markdown_difference, terminal_difference
from arena.report.text import markdown, shortened, visible
from arena.run.folder import RunFolder, check_unused
from arena.run.plan import Plan
from arena.subjects.frameworks import find_framework, load_framework
from arena.subjects.index import find_release, releases
from arena.subjects.releases import package_of, release_entry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("framework", metavar="FRAMEWORK", help="a name or a folder")
    parser.add_argument("--good", required=True, metavar="VERSION", help="where the item passes")
    parser.add_argument(
        "--bad", required=True, metavar="VERSION", help="where it fails: later or earlier"
    )
    add_run_options(parser, arenas="default: the one that has the item", profiles="default: stock")


def main(options: argparse.Namespace) -> int:
    framework = load_framework(find_framework(options.framework))
    plan = plan_for(framework, options, Progress().say)
    subject = _subject(plan)
    package = package_of(framework)
    good, bad = (find_release(package, each).version for each in (options.good, options.bad))
    versions = _between(package, good, bad)
    for version in versions if options.out else ():
        check_unused(options.out / version)
    print(f"Looking through {len(versions)} releases, from {versions[0]} to {versions[-1]}")
    trials = _Trials(plan, options)
    for option, version, wanted in (("--good", good, "pass"), ("--bad", bad, "fail")):
        if (verdict := trials.verdict(version)) != wanted:
            print(f"{option} {version} gives {verdict}, not {wanted}; choose another version.")
            return HARNESS_ERROR if verdict == "error" else 1
    old, new = ("pass", "fail") if versions[0] == good else ("fail", "pass")
    turn = find_turn(versions, lambda v: {old: False, new: True}.get(trials.verdict(v)))
    sides = (snapshot_of(trials.folders[each]) for each in (turn.last_old, turn.first_new))
    difference = compare(*sides)
    where = turn.first_new
    if turn.untested:
        where += f", or in one that could not be judged: {', '.join(turn.untested)}"
    finding = f"{subject} went from {old} to {new} in {package} {where}"
    print(f"\n{terminal_difference(difference)}\n\n{visible(finding)}")
    add_to_summary(f"**{markdown(finding)}**\n\n{markdown_difference(difference)}")
    return int(bool(turn.untested))


class _Trials:
    def __init__(self, plan: Plan, options: argparse.Namespace) -> None:
        self.plan, self.options = plan, options
        self.folders: dict[str, RunFolder] = {}

    def verdict(self, version: str) -> str:
        """Of several trials, one failure is enough."""
        entry = release_entry(self.plan.entries[0].framework, version, Progress().say)
        out = self.options.out and self.options.out / version
        plan = replace(self.plan, entries=(entry,))
        folder = self.folders[version] = run_quietly(plan, out, self.options.jobs)
        order = ("fail", "error", "unsupported", "pass")
        line = min(folder.trials(), key=lambda line: order.index(line["verdict"]))
        why = "" if line["verdict"] == "pass" else f": {shortened(line['reason'], 300)}"
        print(f"  {version}  {line['verdict']}{why}", flush=True)
        return str(line["verdict"])


def _subject(plan: Plan) -> str:
    trials = list(plan.trials())
    items = list(dict.fromkeys(f"{trial.arena.name}/{trial.item.id}" for trial in trials))
    if len(items) != 1:
        some = f" ({', '.join(items[:4])}{', ...' * (len(items) > 4)})" if items else ""
        raise UsageError(
            f"bisect follows one item, and these options select {len(items)}{some}; "
            "name it with -a ARENA --item ID"
        )
    if reason := next(filter(None, (trial.unsupported() for trial in trials)), None):
        raise UsageError(f"{items[0]} is unsupported here ({reason}); choose another item")
    return items[0]


def _between(package: str, good: str, bad: str) -> list[str]:
    if good == bad:
        raise UsageError(f"--good and --bad are both {good}; give two versions")
    usable = [e.version for e in releases(package) if e.ordinary or e.version in (good, bad)]
    first, last = sorted((usable.index(good), usable.index(bad)))
    return usable[first : last + 1]
