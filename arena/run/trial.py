"""One trial, from its plan to its line and history."""

import itertools
import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.checks.evidence import answer_text
from arena.checks.judge import Judgement, judge
from arena.errors import HarnessError
from arena.history.events import Ending, LegEnded, ToolState
from arena.history.record import History
from arena.history.totals import totals
from arena.run.plan import IDENTITY, Trial
from arena.run.sandbox import play_watched
from arena.run.scenario import Scenario
from arena.run.skills import write_skills
from arena.run.task import Models
from arena.server.endpoints import Endpoints
from arena.server.stage import ModelService, Stage
from arena.spec import records
from arena.workers.runtime import Runtime

MAX_ANSWER_CHARACTERS = 10_000
"""In trials.jsonl. The history has the whole answer."""


@dataclass(slots=True)
class Venue:
    """What all trials of a run share."""

    endpoints: Endpoints
    service: ModelService
    models: Models
    scratch: Path
    seed: int
    live: bool = False
    serial: "itertools.count[int]" = field(default_factory=itertools.count)


async def run_trial(
    trial: Trial, runtime: Runtime, venue: Venue, obstacle: str | None = None
) -> tuple[dict[str, Any], History]:
    """With an `obstacle`, nothing is started and the trial is an error."""
    item = trial.item
    if reason := trial.unsupported():
        history = _ended(_new_history(trial, venue), "unsupported", reason)
        judged = [(judge(item, history), history)]
    elif obstacle:
        history = _ended(_new_history(trial, venue), "broken", obstacle)
        judged = [(judge(item, history), history)]
    else:
        histories = [await _attempt(trial, runtime, venue) for _ in range(item.attempts)]
        judged = [(judge(item, history), history) for history in histories]
    rank = {"error": 0, "fail": 1, "unsupported": 2, "pass": 3}
    judgement, history = min(judged, key=lambda pair: rank[pair[0].verdict])
    failed = sum(each.verdict == "fail" for each, _ in judged)
    line = dict(zip(IDENTITY, trial.key, strict=True))
    bare = trial.entry.command or item.mcp or "bare_schema" in item.needs
    line["route"] = "schema" if bare else "typed"
    if len(judged) > 1:
        line |= {"attempts": len(judged), "failed_attempts": failed}
    return scored(line, judgement, history), history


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
        "answer": answer,
        **records.plain(totals(history)),
        "measures": judgement.measures,
    }


async def _attempt(trial: Trial, runtime: Runtime, venue: Venue) -> History:
    history, endpoints = _new_history(trial, venue), venue.endpoints
    state_dir = venue.scratch / str(next(venue.serial))
    try:
        state_dir.mkdir()
        write_skills(trial.item.skills, state_dir, history.seed)
        async with runtime.crew(trial.item, (trial.module, trial.profile, trial.wire)) as crew:
            stage = Stage(trial.item, trial.arena.folder, history, venue.service, crew)
            endpoints.stages[stage.token] = stage
            try:
                url, watched = endpoints.url(stage), trial.item.sandbox
                scenario = Scenario(trial, stage, crew, url, state_dir, venue.models)
                await (play_watched(scenario, watched) if watched else scenario.play())
            finally:
                del endpoints.stages[stage.token]
                stage.interrupt("killed", "")
        if stage.toolbox.state:
            history.add(ToolState(history.now(), _as_json(stage.toolbox.state)))
    except (HarnessError, OSError) as error:
        _ended(history, "broken", str(error))
    finally:
        _remove(state_dir)
    return history


def _new_history(trial: Trial, venue: Venue) -> History:
    # Alike for every framework, so that their requests can be compared.
    seed = f"{venue.seed}/{trial.arena.name}/{trial.item.id}/{trial.repeat}"
    return History(seed, "approval" in trial.needs, venue.live, bool(trial.entry.command))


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


def _remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
