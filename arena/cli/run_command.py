"""`arena run`."""

import argparse
import asyncio
import os
import signal
from collections.abc import Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.cli import HARNESS_ERROR, INTERRUPTED
from arena.cli.ci import check_junit, report_run
from arena.cli.coverage import check_coverage
from arena.cli.live_options import add_live_options, check_mock_options
from arena.cli.options import positive, shard
from arena.cli.progress import Progress
from arena.cli.selection import make_plan
from arena.cli.verdicts import conclude
from arena.history.record import History
from arena.model.mock import Mock
from arena.model.names import MOCK_MODELS, REASONING_MODELS
from arena.report.tables import check_scorecard
from arena.run.description import check_unchanged, describe_run, unchecked
from arena.run.expectations import mark_expected
from arena.run.folder import RUN, RunFolder, TrialRecord, TrialWriter, key_of
from arena.run.plan import Plan
from arena.run.runner import Listener, Runner
from arena.run.sittings import sitting
from arena.run.task import Models
from arena.subjects.entry import Entry


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_argument_group("what to run (lists may be repeated, use commas, or be `all`)")
    what.add_argument(
        "-a", "--arena", action="append", metavar="NAME|DIR", help="default: the core arenas"
    )
    what.add_argument(
        "-f",
        "--framework",
        action="append",
        metavar="NAME[@VERSION]|DIR",
        help="default: all but the large installs",
    )
    what.add_argument(
        "--agent", metavar="COMMAND", help="an agent in any language, started for each trial"
    )
    what.add_argument(
        "--env",
        action="append",
        metavar="NAME",
        help="pass this variable to the agent; only its name is stored",
    )
    what.add_argument(
        "--item", action="append", metavar="ID", help="only these items; takes wildcards"
    )
    what.add_argument("--tag", action="append", help="only items with this tag, such as smoke")
    what.add_argument("--profile", action="append", metavar="stock|tuned", help="default: stock")
    what.add_argument(
        "--wire",
        action="append",
        metavar="chat|responses|messages",
        help="default: chat where it is spoken",
    )
    what.add_argument("--stream", action="store_true", help="stream the model's replies")
    what.add_argument("--repeats", type=positive(int), default=1, metavar="N")
    what.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for the tools' random values"
    )
    what.add_argument(
        "--shard", type=shard, default=(1, 1), metavar="I/N", help="run the I-th of N parts"
    )
    how = parser.add_argument_group("how to run it")
    how.add_argument(
        "-j",
        "--jobs",
        type=positive(int),
        metavar="N",
        help="trials at once; default: twice the cores. Use 1 for timing",
    )
    how.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")
    how.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    how.add_argument("--resume", action="store_true", help="run only the trials that --out lacks")
    how.add_argument(
        "--strict", action="store_true", help="fail on any difference from expected.json"
    )
    how.add_argument(
        "--expected",
        type=Path,
        metavar="FILE",
        help="known verdicts, in place of each framework's own",
    )
    how.add_argument(
        "--cold", action="store_true", help="import the framework anew in every process"
    )
    add_live_options(parser)


def main(options: argparse.Namespace) -> int:
    if options.junit:
        check_junit(options.junit, options.out)
    progress = Progress()
    jobs, live = options.jobs or 2 * _cores(), None
    if options.mode == "live":
        from arena.cli.live import Live  # Its imports would slow the start of every mock run.

        live = Live(options, lambda: make_plan(options, progress.say), progress.say)
        check_coverage(live.plan, options)
        if options.dry_run:
            return live.dry_run(jobs)
        plan, models = live.plan, live.models
    else:
        check_mock_options(options)
        plan = make_plan(options, progress.say)
        models = Models(MOCK_MODELS, options.time_scale or 1, REASONING_MODELS)
    plan = _with_feature_locks(plan, progress)
    folder = _folder(plan, models, options)
    check_scorecard(folder.path)
    writer = TrialWriter(folder)
    done = {key_of(line) for line in folder.trials()}
    progress.total = folder.info["plan"]["trials"] - len(done)
    progress.say(f"Running {progress.total} trials into {folder.path}")
    listener = _listener(plan, folder, writer, progress)
    listener = live.join(folder, listener) if live else listener
    runner = Runner(plan, live.proxy if live else Mock(), models, listener, done, options.cold)
    try:
        with sitting(folder, plan):
            finished = asyncio.run(
                _until_signalled(live.run(runner, jobs) if live else runner.run(jobs))
            )
    except OSError as error:
        progress.say(f"error: {folder.path}: {error.strerror or error}. {_resume_hint(folder)}")
        return HARNESS_ERROR
    finally:
        writer.close()
        progress.clear()
    report_run(folder, options.junit, options.strict)
    status = conclude(folder, options.strict)
    if live and (stopped := live.stop_status(_resume_hint(folder))):
        return stopped
    if not finished:
        progress.say(f"Interrupted. {_resume_hint(folder)}")
    return status if finished else INTERRUPTED


def run_quietly(plan: Plan, out: Path | None, jobs: int | None) -> RunFolder:
    """In mock mode and with no scorecard, for a command that reads the trials itself."""
    progress, models = Progress(), Models(MOCK_MODELS, reasoning=REASONING_MODELS)
    plan = _with_feature_locks(plan, progress)
    folder = _folder(plan, models, argparse.Namespace(out=out, resume=False))
    progress.total, writer = folder.info["plan"]["trials"], TrialWriter(folder)
    runner = Runner(plan, Mock(), models, _listener(plan, folder, writer, progress))
    try:
        with sitting(folder, plan):
            if not asyncio.run(_until_signalled(runner.run(jobs or 2 * _cores()))):
                raise KeyboardInterrupt
    finally:
        writer.close()
        progress.clear()
    return folder


def _with_feature_locks(plan: Plan, progress: Progress) -> Plan:
    """Makes those that the trials of another release need."""
    if not any(entry.untried for entry in plan.entries):
        return plan
    from arena.subjects.releases import with_feature_locks

    needed: dict[int, set[str]] = {id(entry): set() for entry in plan.entries}
    for trial in plan.trials():
        if not trial.unsupported() and (lock := trial.entry.manifest.lock_of(trial.module)):
            needed[id(trial.entry)].add(lock)
    entries = (with_feature_locks(each, needed[id(each)], progress.say) for each in plan.entries)
    return replace(plan, entries=tuple(entries))


def _folder(plan: Plan, models: Models, options: argparse.Namespace) -> RunFolder:
    info = describe_run(plan, models, sum(1 for _ in plan.trials()))
    if options.resume and (options.out is None or (options.out / RUN).exists()):
        folder = RunFolder.open(options.out)
        check_unchanged(folder.info, info, str(folder.path))
        if note := unchecked([folder.info, info]):
            Progress().say(f"{folder.path}: {note}")
        return folder
    items = ((a.name, item) for a in plan.arenas for item in a.items if plan.selects(item))
    return RunFolder.create(options.out, info, items)


def _listener(plan: Plan, folder: RunFolder, writer: TrialWriter, progress: Progress) -> Listener:
    known = {entry.name: entry.framework.expectations for entry in plan.entries}

    def trial_ended(line: TrialRecord, history: History) -> None:
        mark_expected(line, history, known[line["framework"]])
        writer.add(line, history)
        progress.count(line["verdict"], f"{line['framework']} on {line['arena']}")

    def entry_ended(entry: Entry, facts: dict[str, Any]) -> None:
        for described in folder.info["frameworks"]:
            if (described["name"], described["version"]) == (entry.name, entry.version):
                described |= {key: value for key, value in facts.items() if value is not None}
        folder.save_info()
        progress.say(f"finished {entry.name} {entry.version}".strip())

    return Listener(progress.say, trial_ended, entry_ended)


async def _until_signalled(run: Coroutine[Any, Any, None]) -> bool:
    """False if a signal ended it. A second signal does not cut the clean-up short."""
    work, loop = asyncio.create_task(run), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, lambda: work.cancelling() or work.cancel())
    await asyncio.wait([work])
    if work.cancelled():
        return False
    work.result()
    return True


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return min(8, len(usable(0)) if usable else os.cpu_count() or 1)


def _resume_hint(folder: RunFolder) -> str:
    return f"Finished trials are kept; run the same command with --resume --out {folder.path}"
