"""A trial as the data that drives its reproduction."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from arena import records
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.repro.replies import replies_for
from arena.run.plan import Trial
from arena.run.task import Models, first_task, model_fields
from arena.scenario.items import ToolSpec
from arena.scenario.placeholders import PLACEHOLDER, draw, fill
from arena.subjects.containment import worker_variables

Json = dict[str, Any]
_SET_AT_RUN_TIME = ("HOME", "TMPDIR", "PATH", "LD_LIBRARY_PATH", "SSL_CERT_DIR", "SSL_CERT_FILE")
_SESSION = "00000000-0000-4000-8000-000000000001"
_PATIENCE = 4
"""A reproduction cannot tell a busy machine from a stall, so its deadlines are longer."""


def scenario_of(trial: Trial, history: History, models: Models) -> Json:
    item = trial.item
    task: Json = first_task(trial, "", Path(), models) | {"session": _SESSION}
    tools: list[Json] = task["tools"]
    task["tools"] = [
        {key: value for key, value in tool.items() if value is not False and key != "url"}
        for tool in tools
    ]
    del task["state_dir"], task["harness_url"]
    resumed = (
        model_fields(trial, item.schedule.resume_wire, "", models)
        if item.schedule.resume_wire
        else None
    )
    speakers: list[Json] = [task["model"], *([resumed] if resumed else [])]
    for model in [*speakers, task.get("fallback", {})]:
        model.pop("base_url", None)
    optional = {
        "approvals": [records.plain(rule) for rule in item.schedule.approvals],
        "delivery": item.schedule.delivery != "any" and item.schedule.delivery,
        "model_after_pause": resumed,
        "kills": [records.plain(kill) for kill in item.schedule.kills],
        "turns": [records.plain(turn) for turn in item.schedule.turns],
        "messages": item.messages,
        "attempts": item.schedule.attempts > 1 and item.schedule.attempts,
    }
    variables = worker_variables(Path(), Path(), "") | trial.entry.manifest.env
    return {
        "task": task,
        **{key: value for key, value in optional.items() if value},
        "tools": {tool.name: _body(tool, Evidence(item, history)) for tool in item.tools},
        "replies": {model["wire"]: replies_for(item, history, model) for model in speakers},
        "model_calls": item.limits.model_calls,
        "seconds": item.limits.seconds * _PATIENCE,
        "environment": {
            key: value
            for key, value in variables.items()
            if key not in _SET_AT_RUN_TIME and not key.endswith("_BASE_URL")
        },
    }


def _body(tool: ToolSpec, seen: Evidence) -> Json:
    seed = seen.history.seed
    body: Json = {"seconds": tool.seconds} if tool.seconds else {}
    if tool.handler is None:
        kind, text = ("result", tool.returns) if tool.raises is None else ("error", tool.raises)
        return body | {kind: fill(text, {"random": lambda name: draw(seed, name)})}
    # A handler is the arena's own code, which stays behind. Its results stand in for it.
    runs = [each for each in seen.executions if each.call.name == tool.name]
    recorded = [
        [each.call.arguments, {"error" if each.ran.failed else "result": each.ran.result}]
        for each in runs
    ]
    if good := [each.ran.result for each in runs if not each.ran.failed]:
        return body | {"result": good[-1]} | ({"recorded": recorded} if len(runs) > 1 else {})
    names = {name for _, name in PLACEHOLDER.findall(records.dumps(replace(seen.item, tools=())))}
    results = " ".join(each.ran.result for each in seen.executions)
    owed = [value for name in sorted(names) if (value := draw(seed, name)) not in results]
    return body | {"result": records.dumps({"done": owed}), "recorded": recorded}
