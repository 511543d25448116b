"""From the options of a search to what it found."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from arena.api.options import ExploreOptions, as_path
from arena.api.results import save_scorecard
from arena.api.running import check_places
from arena.api.selection import make_plan
from arena.errors import UsageError
from arena.explore.exploration import Explorer
from arena.explore.items import arena_of
from arena.explore.summary import Exploration
from arena.run.execution import Execution, Progress, with_feature_locks
from arena.run.interruption import Interrupter

_SAMPLES = ("", "yes", "effect kill-effect", "mcp", "delegate", "handoff", "typed", "next-turn")
"""Between them they need every lock that a scenario can."""


def search(
    options: ExploreOptions,
    progress: Progress,
    interrupter: Interrupter,
    on_cause: Callable[[dict[str, Any]], None] = lambda cause: None,
) -> tuple[Exploration, bool]:
    """With whether it was interrupted."""
    if not options.frameworks and options.agent is None:
        raise UsageError("nothing to explore; name a framework with -f, or give --agent COMMAND")
    samples = arena_of(frozenset(names.split()) for names in _SAMPLES)
    of_a_run = replace(options.of_a_run(), arenas=[samples])
    check_places(of_a_run)
    plan = make_plan(of_a_run, progress.say)
    if not options.profiles:
        plan = replace(plan, profiles=("stock", "tuned"))
    plan = with_feature_locks(plan, progress.say)
    execution = Execution(plan, progress, options.jobs, options.time_scale, interrupter)
    explorer = Explorer(execution, options.trials, on_cause)
    folder, interrupted = explorer.open(as_path(options.out)), False
    try:
        explorer.play(folder, options.cold)
    except KeyboardInterrupt:
        interrupted = True
    if folder.run.info["arenas"]:
        save_scorecard(folder.run)
    return Exploration.open(folder.path), interrupted
