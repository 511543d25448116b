"""One trial, from its plan to its line and history."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena import records
from arena.endpoints.routes import Endpoints
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.history.events import Ending, LegEnded, PlainTaskTried, ToolState
from arena.history.record import History
from arena.history.totals import totals
from arena.judge.evidence import answer_text
from arena.judge.findings import GRAVITY, PROVEN, Finding
from arena.judge.invariants.deploy import stopped_at_deploy
from arena.judge.live import unmended_cut
from arena.judge.verdict import Judgement, judge
from arena.model.mock import Mock, ModelService
from arena.run.driver import open_trial
from arena.run.legs import Legs
from arena.run.marks import marks_of
from arena.run.plain_task import plain_task
from arena.run.plan import IDENTITY, Trial
from arena.run.player import Player
from arena.run.redaction import Redaction
from arena.run.state_folders import StateFolders
from arena.run.task import Models
from arena.scenario.items import Item
from arena.scenario.schedule import RacePoint
from arena.scenario.written import written
from arena.subjects.shared_work import SharedWork
from arena.subjects.subject import Subject, TrialProcesses

MAX_ANSWER_CHARACTERS = 10_000
"""In trials.jsonl. The history has the whole answer."""


@dataclass(slots=True)
class RunContext:
    """What all trials of a run share."""

    endpoints: Endpoints
    service: ModelService
    models: Models
    state_folders: StateFolders
    seed: int
    live: bool = False
    plain_tasks: SharedWork[Judgement] | None = None
    """Many items come to the same task once their faults are taken out. With none, a stop need
    not be earned: that is for a search, which keeps only its failures."""


async def run_trial(
    trial: Trial, subject: Subject, context: RunContext, obstacle: str | None = None
) -> tuple[dict[str, Any], History]:
    """With an `obstacle`, nothing is started and the trial is an error."""
    item = trial.item
    if reason := trial.unsupported():
        histories = [_ended(_new_history(trial, context), "unsupported", reason)]
    elif obstacle:
        histories = [_ended(_new_history(trial, context), "broken", obstacle)]
    else:
        points: tuple[RacePoint | None, ...] = item.race_points or (None,)
        histories = [
            await _attempt(trial, subject, context, at) for at in points * item.schedule.attempts
        ]
    judged = [(await _judged(trial, subject, context, each), each) for each in histories]
    judgement, history = min(judged, key=lambda pair: _gravity(pair[0]))
    line = dict(zip(IDENTITY, trial.key, strict=True))
    bare = trial.entry.is_program or item.tools_served or "bare_schema" in item.needs
    line["route"] = "schema" if bare else "typed"
    line |= marks_of(trial)
    if len(judged) > 1:
        failed = sum(each.verdict == "fail" for each, _ in judged)
        line |= {"attempts": len(judged), "failed_attempts": failed}
    redaction = Redaction(trial.entry.values, item, context.models.names.values())
    return fit_to_store(line, item, judgement, history, redaction)


def fit_to_store(
    line: dict[str, Any], item: Item, judgement: Judgement, history: History, redaction: Redaction
) -> tuple[dict[str, Any], History]:
    """The trial's line and history, masked. The verdict is that of the history as it happened."""
    if (masked := redaction.history(history)) is history:
        return scored(line, judgement, history), history
    if _essence(again := judge(item, masked)) == _essence(judgement):
        return scored(line, again, masked), masked
    return redaction.line(scored(line, judgement, history)) | {"judged_unmasked": True}, masked


def _essence(judgement: Judgement) -> tuple[Any, ...]:
    codes = [finding.code for finding in judgement.findings]
    return judgement.verdict, judgement.outcome, judgement.silently_wrong, codes, judgement.measures


def _gravity(judgement: Judgement) -> tuple[int, int, bool]:
    """Lowest for the attempt that speaks for the trial. A failure outranks an error."""
    worst = judgement.findings[0].harm if judgement.findings else "conduct"
    verdict = ("fail", "error", "unsupported", "pass").index(judgement.verdict)
    return verdict, GRAVITY[worst], judgement.outcome != "stopped"


async def _judged(
    trial: Trial, subject: Subject, context: RunContext, history: History
) -> Judgement:
    """A subject that stops at everything must not pass for one that stops at a fault.

    Nor is any fault to blame for what an application does that has outgrown its recording.
    """
    item, judgement = trial.item, judge(trial.item, history)
    stopped = judgement.verdict == "pass" and history.final().how != "answer"
    if context.plain_tasks is None or not (item.disturbed if item.replay else stopped):
        return judgement
    undeployed = stopped_at_deploy(history) and item.with_schedule(deploy=None)
    plain = replace(trial, item=undeployed or plain_task(item, history), repeat=1)
    way = (id(trial.entry), trial.profile, trial.wire, trial.stream)
    key = (*way, item.replay and trial.arena.name, records.dumps(written(plain.item)))

    async def attempt() -> Judgement:
        scripted = replace(context, service=Mock(), live=False)
        played = await _attempt(plain, subject, scripted, next(iter(plain.item.race_points), None))
        if undeployed:  # It has faults of its own, at which it may have stopped.
            return await _judged(plain, subject, scripted, played)
        return judge(plain.item, played)

    control = await context.plain_tasks.result(key, attempt)
    history.add(_as_event(control, history.now()))
    return judge(item, history)


def _as_event(plain: Judgement, ms: float) -> PlainTaskTried:
    if plain.verdict in ("error", "unsupported"):
        return PlainTaskTried(ms, doubt=f"could not be judged: {plain.reason}")
    wrong = (each.text for each in plain.findings if each.harm != "conduct")
    return PlainTaskTried(ms, next(wrong, ""))


def scored(line: dict[str, Any], judgement: Judgement, history: History) -> dict[str, Any]:
    """A trial's line, given its identity."""
    if judgement.verdict == "fail" and "attempts" in line:
        tally = f"in {line['failed_attempts']} of {line['attempts']} attempts"
        judgement = replace(judgement, reason=f"{judgement.reason} ({tally})")
    final = history.final()
    answer = answer_text(final.answer)[:MAX_ANSWER_CHARACTERS] if final.how == "answer" else None
    return line | {
        "verdict": judgement.verdict,
        "outcome": judgement.outcome,
        "silently_wrong": judgement.silently_wrong,
        "reason": judgement.reason,
        "findings": [_stored(finding, history) for finding in judgement.findings],
        "answer": answer,
        **records.plain(totals(history)),
        "measures": judgement.measures,
    }


def _stored(finding: Finding, history: History) -> dict[str, Any]:
    places = sorted({history.place(event) for event in finding.events})
    return {"code": finding.code, "harm": finding.harm, "text": finding.text, "events": places}


async def _attempt(
    trial: Trial,
    subject: Subject,
    context: RunContext,
    race_at: RacePoint | None = None,
    alone: bool = False,
) -> History:
    history = _new_history(trial, context)
    kind, doubtful = trial.kind, False
    try:
        with context.state_folders.new() as state_dir:
            async with subject.processes(trial.arena, trial.item, kind, alone) as processes:
                running = await _play(trial, processes, context, history, state_dir, race_at)
        doubtful = processes.shares_a_server and history.final().how == "stalled"
        if running.toolbox.state:
            history.add(ToolState(history.now(), _as_json(running.toolbox.state)))
        if cut := unmended_cut(history):
            _ended(history, "broken", cut)
    except (HarnessError, OSError) as error:
        _ended(history, "broken", str(error))
    # Another trial may have caused the stall, but that would not excuse any harm.
    if doubtful and not any(each.harm in PROVEN for each in judge(trial.item, history).findings):
        subject.say(f"{trial.item.id} stalled on a shared server, and is played again on its own")
        return await _attempt(trial, subject, context, race_at, alone=True)
    return history


async def _play(
    trial: Trial,
    processes: TrialProcesses,
    context: RunContext,
    history: History,
    state_dir: Path,
    race_at: RacePoint | None,
) -> RunningTrial:
    item, endpoints = trial.item, context.endpoints
    nemesis, drivers = open_trial(item, trial.arena.folder, history, context.service, processes)
    running, seconds = nemesis.trial, item.limits.seconds * context.models.time_scale
    endpoints.trials[running.token], url = nemesis, endpoints.url(running.token)
    try:
        if recording := trial.arena.recording:
            from arena.run.replayed import play_replay  # Its imports would slow other runs.

            await play_replay(nemesis, processes, recording, url, seconds, race_at)
        else:
            legs = Legs(nemesis, processes, url, state_dir, seconds)
            await Player(trial, legs, context.models, race_at).play(drivers)
    finally:
        del endpoints.trials[running.token]
        running.interrupt("killed", "")
    return running


def _new_history(trial: Trial, context: RunContext) -> History:
    # Alike for every framework, so that their requests can be compared.
    seed = f"{context.seed}/{trial.arena.name}/{trial.item.id}/{trial.repeat}"
    return History(seed, "approval" in trial.needs, context.live, trial.entry.is_program)


def _ended(history: History, how: Ending, detail: str) -> History:
    history.add(LegEnded(history.now(), 0, how, detail=detail))
    return history


def _as_json(state: dict[str, Any]) -> Any:
    try:
        return json.loads(json.dumps(state, default=str))
    except (TypeError, ValueError, RuntimeError) as error:
        raise HarnessError(
            f"the handlers' state is not JSON data ({error}); keep it plain"
        ) from None
