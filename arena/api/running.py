"""From the options of a run to its folder."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, TypeVar

from arena import paths
from arena.api.options import ExploreOptions, RecordOptions, RunOptions, as_path
from arena.api.results import Run, save_scorecard
from arena.api.selection import make_plan
from arena.errors import HarnessError, UsageError
from arena.explore.summary import Exploration
from arena.load import arenas
from arena.outputs import Kind, check_file, replace_file
from arena.report.tables import SCORECARDS, check_scorecard
from arena.run.estimate import Estimate
from arena.run.execution import Execution, Progress
from arena.run.folder import HISTORIES, ITEMS, RUN, TRIALS, RunFolder
from arena.run.interruption import Interrupter, as_a_guest
from arena.scenario.items import Arena

P = ParamSpec("P")
T = TypeVar("T")
Options = TypeVar("Options")
_JUNIT = Kind(
    "Arena's JUnit XML",
    re.compile(rb'<\?xml [^>]*>\s*<testsuites name="arena" tests=').match,
    "choose another --junit",
)


def _takes_keywords(
    kind: Callable[P, Options],
) -> Callable[[Callable[[Options], T]], Callable[P, T]]:
    """Gives a function the keywords of `kind`, for callers, type checkers and `help` alike."""

    def decorate(function: Callable[[Options], T]) -> Callable[P, T]:
        def with_keywords(*values: P.args, **keywords: P.kwargs) -> T:
            return function(kind(*values, **keywords))

        functools.update_wrapper(with_keywords, function)
        result = inspect.signature(function).return_annotation
        signature = inspect.signature(kind).replace(return_annotation=result)
        vars(with_keywords)["__signature__"] = signature
        return with_keywords

    return decorate


@_takes_keywords(RunOptions)
def run(options: RunOptions) -> Run:
    """As `arena run`. A run that cannot be finished raises, and its finished trials are kept."""
    if options.dry_run:
        raise UsageError("dry_run: it makes no run to return; call `estimate` in place of `run`")
    folder, stop = as_a_guest(lambda by: execute(options, Progress.to(options.progress), by))
    save_scorecard(folder)
    if stop:
        raise stop
    return Run(folder, options.strict)


@_takes_keywords(RunOptions)
def estimate(options: RunOptions) -> Estimate:
    """As `arena run --mode live --dry-run`. Nothing is sent to a provider."""
    return as_a_guest(lambda by: dry_run(options, Progress.to(options.progress), by))


@_takes_keywords(ExploreOptions)
def explore(options: ExploreOptions) -> Exploration:
    """As `arena explore`. If it is interrupted, its folder keeps what was found."""
    from arena.api.exploring import search  # Its imports would slow every run.

    found, interrupted = as_a_guest(lambda by: search(options, Progress.to(options.progress), by))
    if interrupted:
        raise KeyboardInterrupt(f"Interrupted. What was found is kept in {found.folder}")
    return found


@_takes_keywords(RecordOptions)
def record(options: RecordOptions) -> Arena:
    """As `arena record`: a real run, whose effects happen. A refusal raises UsageError."""
    from arena.api.recording import record_into  # Its imports would slow every run.

    return as_a_guest(lambda by: record_into(options, by))


def load_arena(name: str | Path) -> Arena:
    """A bundled arena or a folder. Its handlers are imported."""
    folder = arenas.find_arena(os.path.join(".", name) if isinstance(name, Path) else name)
    return as_a_guest(lambda _: arenas.load_arena(folder))


def dry_run(options: RunOptions, progress: Progress, interrupter: Interrupter) -> Estimate:
    from arena.api.live import live_execution

    with live_execution(replace(options, dry_run=True), progress, interrupter) as live:
        return live.estimate()


def execute(
    options: RunOptions, progress: Progress, interrupter: Interrupter
) -> tuple[RunFolder, BaseException | None]:
    """With what stopped the run early, to be raised once the finished trials are reported."""
    check_places(options)
    if options.mode == "live":
        from arena.api.live import live_execution  # Its imports would slow every mock run.

        with live_execution(options, progress, interrupter) as live:
            return _play(live, options)
    plan = make_plan(options, progress.say)
    return _play(Execution(plan, progress, options.jobs, options.time_scale, interrupter), options)


def _play(execution: Execution, options: RunOptions) -> tuple[RunFolder, BaseException | None]:
    folder = execution.open(as_path(options.out), options.resume)
    check_scorecard(folder.path)
    hint = f"Finished trials are kept; run the same command with --resume --out {folder.path}"
    try:
        stop = execution.play(folder, options.cold)
    except OSError as error:
        raise HarnessError(f"{folder.path}: {error.strerror or error}. {hint}") from None
    if junit := as_path(options.junit):
        from arena.report.junit import junit_xml

        replace_file(junit, junit_xml(folder.trials(), options.strict).decode(), _JUNIT)
    if stop is None:
        return folder, None
    kind = next(k for k in (UsageError, HarnessError, KeyboardInterrupt) if isinstance(stop, k))
    return folder, kind(f"{stop}. {hint}")


def check_places(options: RunOptions) -> None:
    if junit := as_path(options.junit):
        check_file(junit, _JUNIT)
    if options.out is None:
        return
    out = Path(os.path.realpath(options.out))
    own = (out / name for name in (RUN, ITEMS, TRIALS, HISTORIES, *SCORECARDS))
    if junit and Path(os.path.realpath(junit)) in (out, *out.parents, *own):
        raise UsageError(f"{junit}: the run itself needs that path; {_JUNIT.cure}")
    reserved = (paths.RESULTS, paths.PACKAGE.parent / paths.RESULTS)
    if options.mode == "mock" and any(out.is_relative_to(each.resolve()) for each in reserved):
        raise UsageError(
            f"{options.out}: {paths.RESULTS}/ is for live runs, and this is a mock run; "
            "choose another --out"
        )
