"""What an adapter's code can be taken to find in one trial's task."""

import ast
from contextlib import suppress
from typing import Any, get_args

from arena.adapter.rule import RuleKind
from arena.features.compaction.keys import CompactionSpec
from arena.features.mcp.keys import McpSpec
from arena.features.rules.keys import Rules
from arena.features.teams.keys import TeamSpec
from arena.load.files import read_text
from arena.repro.values import UNKNOWN, answers_of
from arena.run.plan import Trial

_NEVER_GIVEN = ("memory", "skills", "tracing", "code_seconds", "services")
"""A trial that has one of these is refused."""


def facts_of(trial: Trial) -> dict[str, Any]:
    facts, answers = _of_the_task(trial), dict[str, Any]()
    for file in sorted(trial.entry.framework.folder.glob("*.py")):
        with suppress(SyntaxError):  # The bundle names it, if the trial needs that file.
            for call, value in answers_of(ast.parse(read_text(file)), facts).items():
                answers[call] = UNKNOWN if call in answers else value  # Two may share a name.
    return facts | answers


def _of_the_task(trial: Trial) -> dict[str, Any]:
    """Never that a feature is there, since an adapter may hand on a copy of the task without it."""
    item, schedule = trial.item, trial.item.schedule
    mcp, team, compaction = McpSpec.find(item), TeamSpec.find(item), CompactionSpec.find(item)
    facts: dict[str, Any] = {"task.tuned": trial.profile == "tuned", "task.needs": trial.needs}
    facts["task.settings"] = trial.entry.manifest.switches(trial.profile)
    for model in ("model", "task.model"):
        facts[f"{model}.stream"] = trial.stream
        facts |= {} if schedule.resume_wire else {f"{model}.wire": trial.wire}
    given = {
        "fallback": item.fallback,
        "output_schema": item.output_schema is not None,
        "message": item.messages,
        "mcp": mcp,
        "team": team,
        "compaction": compaction,
        **dict.fromkeys(_NEVER_GIVEN),
    }
    facts |= {f"task.{name}": None for name, value in given.items() if not value}
    if not Rules.find(item):
        facts["task.rules"] = ()
        facts |= {f"rules_of(task, {kind!r})": {} for kind in get_args(RuleKind)}
    if not (schedule.kills or item.messages or any(tool.approval for tool in item.tools)):
        facts["task.resume"] = False
    facts |= {} if any(tool.approval for tool in item.tools) else {"task.decisions": ()}
    facts |= {} if any(tool.timeout for tool in item.tools) else {"tool.timeout": None}
    facts |= {} if schedule.cancel else {"task.on_cancel": None}
    if len(routes := {tool.route for tool in item.tools}) == 1 and not mcp:
        facts |= dict.fromkeys(("tool.route", "spec.route"), routes.pop())
    if mcp:
        facts["task.mcp.url"] = "" if mcp.transport == "stdio" else "http://127.0.0.1/mcp"
    if team:
        facts["task.team.style"] = team.style
    if compaction:
        facts["task.compaction.by"] = compaction.by
    return facts


def unused_parts(trial: Trial) -> set[str]:
    """By their names in a bundle."""
    features = trial.entry.manifest.features.values()
    files = {each.part for each in features if each.part} - set(trial.modules)
    files -= {trial.entry.manifest.main_module}
    return {"adapter." + each.removesuffix(".py").replace("/", ".") for each in files}
