"""Running one item on release after release, to find where its verdict changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from arena.compare.bisection import find_turn
from arena.compare.differences import Difference, compare
from arena.compare.snapshot import snapshot_of
from arena.errors import UsageError
from arena.report.text import shortened
from arena.run.execution import Progress, run_plan
from arena.run.folder import RunFolder, check_unused
from arena.run.plan import Plan
from arena.subjects.index import find_release, releases
from arena.subjects.manifest import Manifest
from arena.subjects.releases import package_of, release_entry


@dataclass(frozen=True, slots=True)
class Found:
    sentence: str
    difference: Difference
    certain: bool
    """No release that could not be judged may hold the change."""


@dataclass(frozen=True, slots=True)
class WrongEnd:
    sentence: str
    verdict: str


def bisect(
    plan: Plan,
    ends: tuple[str, str],
    out: Path | None,
    jobs: int | None,
    progress: Progress,
    tell: Callable[[str], None],
) -> Found | WrongEnd:
    """`ends` are the versions at which the plan's one item passes and fails."""
    framework, subject = plan.entries[0].framework, _subject(plan)
    package = package_of(framework)
    good, bad = (find_release(framework.manifest, each).version for each in ends)
    versions = _between(framework.manifest, good, bad)
    if out:
        for version in versions:
            check_unused(out / version)
    tell(f"Looking through {len(versions)} releases, from {versions[0]} to {versions[-1]}")
    folders: dict[str, RunFolder] = {}

    def verdict_at(version: str) -> str:
        """Of several trials, one failure is enough."""
        one = replace(plan, entries=(release_entry(framework, version, progress.say),))
        folders[version] = run_plan(one, out and out / version, jobs, progress)
        order = ("fail", "error", "unsupported", "pass")
        line = min(folders[version].trials(), key=lambda line: order.index(line["verdict"]))
        why = "" if line["verdict"] == "pass" else f": {shortened(line['reason'], 300)}"
        tell(f"  {version}  {line['verdict']}{why}")
        return str(line["verdict"])

    for option, version, wanted in (("--good", good, "pass"), ("--bad", bad, "fail")):
        if (verdict := verdict_at(version)) != wanted:
            sentence = f"{option} {version} gives {verdict}, not {wanted}; choose another version."
            return WrongEnd(sentence, verdict)
    old, new = ("pass", "fail") if versions[0] == good else ("fail", "pass")
    turn = find_turn(versions, lambda version: {old: False, new: True}.get(verdict_at(version)))
    sentence = f"{subject} went from {old} to {new} in {package} {turn.first_new}"
    if turn.untested:
        sentence += f", or in one that could not be judged: {', '.join(turn.untested)}"
    sides = (snapshot_of(folders[each]) for each in (turn.last_old, turn.first_new))
    return Found(sentence, compare(*sides), not turn.untested)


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


def _between(manifest: Manifest, good: str, bad: str) -> list[str]:
    if good == bad:
        raise UsageError(f"--good and --bad are both {good}; give two versions")
    usable = [e.version for e in releases(manifest) if e.ordinary or e.version in (good, bad)]
    first, last = sorted((usable.index(good), usable.index(bad)))
    return usable[first : last + 1]
