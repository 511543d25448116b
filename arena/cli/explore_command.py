"""`arena explore`."""

import shlex
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import fields
from typing import Any

from arena.api.exploring import search
from arena.api.options import EXPLORE_TRIALS, ExploreOptions
from arena.cli import Parser, say, warn
from arena.cli.ci import add_to_summary
from arena.cli.progress import terminal_progress
from arena.cli.run_options import add_some_run_options
from arena.explore.ingredients import by_slot
from arena.explore.summary import FOUND, Cause, Exploration, Searched
from arena.invocation import program
from arena.report.text import counted, markdown, markdown_table, shortened
from arena.run.interruption import Interrupter

_MOST_LISTED = 20
_WIDTH = 200


def explore_command(parser: Parser) -> int:
    bound = f"scenarios for each subject; shrinking comes on top. Default: {EXPLORE_TRIALS}"
    parser.add_argument("--trials", type=int, metavar="N", default=EXPLORE_TRIALS, help=bound)
    add_some_run_options(
        parser,
        *("env", "jobs", "out", "expected", "cold"),
        frameworks="the frameworks to search",
        agent="or an agent in any language",
        seed="the same seed gives the same scenarios; default: 0",
        time_scale="stretch every deadline",
        profiles="default: both",
        wires="default: all that a framework speaks, and chat for an agent",
        stream="stream in every scenario; default: in some, and never for an agent",
    )
    given = vars(parser.parse())
    names = {each.name for each in fields(ExploreOptions)}
    options = ExploreOptions(**{name: given[name] for name in names & given.keys()})
    with terminal_progress() as progress:

        def announce(cause: dict[str, Any]) -> None:
            if cause["status"] == "new":
                progress.say(shortened(f"new: {cause['code']} in {cause['item']}", _WIDTH))

        found, interrupted = search(options, progress, Interrupter(), announce)
    for subject in found.subjects:
        say(*_account(subject), "")
    say(*_next_steps(found))
    add_to_summary(_as_markdown(found))
    if interrupted:
        warn("Interrupted. What was found until then is kept.")
        raise KeyboardInterrupt
    return found.exit_status


def _account(subject: Searched) -> list[str]:
    lines = [_headline(subject)]
    listed = _families(each for each in subject.causes if each.status in ("new", "unconfirmed"))
    for cause, *kin in listed[:_MOST_LISTED]:
        lines += ["", f"  {cause.code}  {cause.item}  ({_way(cause)})"]
        lines.append(shortened(f"    {cause.text}", _WIDTH))
        if kin:
            lines.append(shortened(f"    Also: {', '.join(each.item for each in kin)}", _WIDTH))
    if more := sum(map(len, listed[_MOST_LISTED:])):
        lines += ["", f"  ... and {more} more, in exploration.json"]
    for status, words in (
        ("error", "could not be judged"),
        ("ours", "is not held against it, since Arena's own control fails it too"),
    ):
        for cause in [each for each in subject.causes if each.status == status][:3]:
            why = cause.reason or cause.text
            lines += ["", shortened(f"  {cause.item} {words}: {why}", _WIDTH)]
    return lines


def _families(causes: Iterable[Cause]) -> list[list[Cause]]:
    """Those with one code whose ingredients, approvals aside, are of the same kinds."""
    families: dict[Hashable, list[Cause]] = {}
    for cause in causes:
        kinds = frozenset(by_slot(frozenset(cause.ingredients) - {"yes", "other-yes"}))
        families.setdefault((cause.status, cause.code, kinds), []).append(cause)
    return list(families.values())


def _headline(subject: Searched) -> str:
    counts = Counter(cause.status for cause in subject.causes)
    parts = [counted(counts["new"], "new cause"), f"{counts['known']} known"]
    parts += [f"{counts['unconfirmed']} unconfirmed"] * bool(counts["unconfirmed"])
    unjudged = subject.scenarios - sum(subject.verdicts.get(v, 0) for v in ("pass", "fail"))
    played = counted(subject.scenarios, "scenario") + f" ({unjudged} not judged)" * bool(unjudged)
    name = f"{subject.framework} {subject.version}".strip()
    further = counted(subject.further_trials, "trial")
    return f"{name}: {', '.join(parts)}, in {played} and {further} to shrink."


def _way(cause: Cause) -> str:
    marks = {"streamed": cause.stream, "varies": cause.varies}
    marks["did not show again"] = cause.status == "unconfirmed"
    return ", ".join([cause.profile, cause.wire, *(mark for mark in marks if marks[mark])])


def _next_steps(found: Exploration) -> list[str]:
    reported = [each for each in found.causes if each.status in ("new", "unconfirmed", "known")]
    if not reported:
        return [f"Seed {found.seed} found no fault. Saved in {found.folder}"]
    cause = min(reported, key=lambda each: each.status != "new")
    several = sum(each.framework == cause.framework for each in found.subjects) > 1
    who = f"{cause.framework}@{cause.version}" if several else cause.framework
    words = ["show", str(found.folder), who, FOUND, cause.item, "--profile", cause.profile]
    return [
        f"Seed {found.seed}. An item for each cause is in the arena {found.folder / FOUND}",
        f"To see one: {program()} {shlex.join(words)}",
    ]


def _as_markdown(found: Exploration) -> str:
    lines = [f"## Exploration with seed {found.seed}"]
    for subject in found.subjects:
        lines += ["", markdown(_headline(subject)), ""]
        rows = [[c.code, c.item, _way(c), c.text] for c in subject.causes if c.status == "new"]
        lines += markdown_table([["Finding", "Item", "Way", "Seen"], *rows], 4) if rows else ()
    return "\n".join(lines)
