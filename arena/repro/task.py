"""A trial's task as a file spells it: with only the fields that the framework code names."""

from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from arena.adapter import Task, Tool
from arena.features.compaction.keys import CompactionSpec
from arena.features.mcp.keys import McpSpec
from arena.features.rules.keys import Rules
from arena.features.teams.keys import TeamSpec
from arena.run import deploying
from arena.run.plan import Trial
from arena.run.task import Models, first_task

Json = dict[str, Any]
MAKES_TOOLS = "Tool(...)"
"""Stands among the words of code that makes tools of its own, and so needs every field."""
LIMITS_TOOLS = "Tool.timeout"
"""Among those of code that reads another `timeout` than the model's."""
_SESSION = "00000000-0000-4000-8000-000000000001"


def tasks_of(trial: Trial, models: Models, words: set[str]) -> tuple[Json, Json]:
    """The first, and what a deploy changes in it."""
    task: Json = {each.name: each.default for each in fields(Task) if each.default is not MISSING}
    task = (given := first_task(trial, "", Path(), models)) | task | given | _features(trial)
    task |= {"session": _SESSION, "tuned": trial.profile == "tuned", "needs": list(trial.needs)}
    task["settings"] = list(task["settings"])
    task["model"] = without_url(task["model"])
    task["fallback"] = task["fallback"] and without_url(task["fallback"])
    del task["state_dir"]
    changes: Json = {}
    if deploy := trial.item.schedule.deploy:
        changes = deploying.task_after(deploy, task["tools"])
        task["tools"] = deploying.tools_before(deploy, task["tools"])
        if changes["tools"] == task["tools"]:
            del changes["tools"]
    names = {each if isinstance(each, str) else each[0] for each in tool_fields(words)}
    for holder in (each for each in (task, changes) if "tools" in each):
        holder["tools"] = [only(tool, names) for tool in holder["tools"]]
    wanted = words | {"model", "tools"}
    return only(task, wanted), only(changes, wanted)


def tool_fields(words: set[str]) -> list[Any]:
    """As `make_dataclass` takes them."""
    listed: list[Any] = []
    for each in fields(Tool):
        if MAKES_TOOLS in words or (each.name == "timeout" and LIMITS_TOOLS in words):
            typed = [each.name, "object", each.default]
            listed.append(each.name if each.default is MISSING else typed)
        elif each.name not in ("url", "timeout") and each.name in words | {"name"}:
            listed.append(each.name)
    return listed


def _features(trial: Trial) -> Json:
    """What their drivers would add. The file itself knows where its MCP server is."""
    item, added = trial.item, Json()
    if McpSpec.find(item):
        gated = (tool.name for tool in item.tools if tool.approval and "approval" in trial.needs)
        added["mcp"] = {"gated": list(gated)}
    if team := TeamSpec.find(item):
        added["team"] = asdict(team)
    if rules := Rules.find(item):
        added["rules"] = [asdict(each) for each in rules.rules]
    if compaction := CompactionSpec.find(item):
        added["compaction"] = asdict(compaction)
    return added


def only(members: Json, wanted: set[str]) -> Json:
    return {key: value for key, value in members.items() if key in wanted}


def without_url(model: Json) -> Json:
    return {key: value for key, value in model.items() if key != "base_url"}
